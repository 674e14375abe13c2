//! What index.html calls.

use wasm_bindgen::prelude::*;
use wgpu::web_sys::HtmlCanvasElement;

use crate::screen::Screen;

#[wasm_bindgen]
pub struct App {
    canvas: HtmlCanvasElement,
    screen: Screen,
}

fn to_js(error: anyhow::Error) -> JsError {
    JsError::new(&format!("{error:#}"))
}

#[wasm_bindgen]
impl App {
    pub async fn open(canvas: HtmlCanvasElement) -> Result<App, JsError> {
        let screen = Screen::new(wgpu::SurfaceTarget::Canvas(canvas.clone())).await;
        Ok(Self { canvas, screen: screen.map_err(to_js)? })
    }

    pub fn device(&self) -> String {
        self.screen.scene.device.info().to_string()
    }

    /// As `Screen::frame`, with the pointer at `x` and `y` if it is down.
    pub async fn frame(
        &mut self,
        count: usize,
        seconds: f32,
        x: Option<f32>,
        y: Option<f32>,
    ) -> Result<(), JsError> {
        let size = [self.canvas.client_width() as u32, self.canvas.client_height() as u32];
        self.screen.frame(size, count, seconds, x.zip(y).map(Into::into)).await.map_err(to_js)
    }
}
