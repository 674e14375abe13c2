//! The scene in a window. The arrow keys change the count, and the title has the frame time.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use pollster::block_on;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Window, WindowId};

use crate::galaxy::CAPACITY;
use crate::screen::Screen;

pub fn run() -> Result<()> {
    let mut handler = Handler(Ok(None));
    EventLoop::new()?.run_app(&mut handler)?;
    handler.0.map(drop)
}

/// The window once it is open, or the error that ends the program.
struct Handler(Result<Option<App>>);

impl ApplicationHandler for Handler {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.0 = App::open(events).map(Some);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if event == WindowEvent::CloseRequested {
            events.exit();
        } else if let Ok(Some(app)) = &mut self.0
            && let Err(error) = app.handle(event)
        {
            self.0 = Err(error);
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        match &self.0 {
            Ok(app) => app.iter().for_each(|app| app.window.request_redraw()),
            Err(_) => events.exit(),
        }
    }
}

struct App {
    window: Arc<Window>,
    screen: Screen,
    count: usize,
    pointer: [f32; 2],
    is_pressed: bool,
    last_frame: Instant,
}

impl App {
    fn open(events: &ActiveEventLoop) -> Result<Self> {
        let window = Arc::new(events.create_window(Window::default_attributes())?);
        let (screen, last_frame) = (block_on(Screen::new(window.clone().into()))?, Instant::now());
        Ok(Self {
            window,
            screen,
            count: 1 << 17,
            pointer: [0.0; 2],
            is_pressed: false,
            last_frame,
        })
    }

    fn handle(&mut self, event: WindowEvent) -> Result<()> {
        match event {
            WindowEvent::CursorMoved { position, .. } => self.pointer = position.into(),
            WindowEvent::MouseInput { state, .. } => self.is_pressed = state.is_pressed(),
            WindowEvent::KeyboardInput { event, .. } if event.state.is_pressed() => {
                self.count = match event.logical_key {
                    Key::Named(NamedKey::ArrowUp) => CAPACITY.min(self.count * 2),
                    Key::Named(NamedKey::ArrowDown) => 1024.max(self.count / 2),
                    _ => self.count,
                };
            }
            WindowEvent::RedrawRequested => {
                let start = std::mem::replace(&mut self.last_frame, Instant::now());
                let (count, seconds) = (self.count, start.elapsed().as_secs_f32());
                self.window.set_title(&format!("{count} stars (↑↓), {:.1} ms", 1000.0 * seconds));
                let (size, pointer) =
                    (self.window.inner_size(), self.is_pressed.then_some(self.pointer));
                block_on(self.screen.frame(size.into(), count, seconds, pointer))?;
            }
            _ => {}
        }
        Ok(())
    }
}
