//! The scene on a canvas or in a window.

use anyhow::{Context, Result, bail};
use wgpu::CurrentSurfaceTexture::*;

use crate::galaxy;
use crate::scene::{self, Scene};

pub struct Screen {
    pub scene: Scene,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
}

impl Screen {
    pub async fn new(target: wgpu::SurfaceTarget<'static>) -> Result<Self> {
        let instance = wgpu::Instance::default();
        let surface = instance.create_surface(target).context("there is no WebGPU to draw with")?;
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = instance.request_adapter(&options).await.context("WebGPU has no GPU")?;
        let mut configuration =
            surface.get_default_config(&adapter, 1, 1).context("the GPU cannot draw here")?;
        configuration.format = configuration.format.remove_srgb_suffix();
        let scene = Scene::new(&adapter, configuration.format).await?;
        surface.configure(&scene.gpu, &configuration);
        Ok(Self { scene, surface, configuration })
    }

    /// Shows `count` stars, moves them on by `seconds`, and waits for both. `pointer` is in pixels.
    pub async fn frame(
        &mut self,
        size: [u32; 2],
        count: usize,
        seconds: f32,
        pointer: Option<[f32; 2]>,
    ) -> Result<()> {
        let (scene, size) = (&mut self.scene, size.map(|it| it.max(1)));
        if size != [self.configuration.width, self.configuration.height] {
            [self.configuration.width, self.configuration.height] = size;
            self.surface.configure(&scene.gpu, &self.configuration);
        }
        match self.surface.get_current_texture() {
            Success(frame) | Suboptimal(frame) => {
                scene.draw(&frame.texture, count);
                scene.queue.present(frame);
            }
            Outdated => self.surface.configure(&scene.gpu, &self.configuration),
            Timeout | Occluded => {}
            Lost | Validation => bail!("the surface has been lost"),
        }
        let ([across, up], [width, height]) = (scene::scale(size), size.map(|it| it as f32));
        let pointer =
            pointer.map(|[x, y]| [(2.0 * x / width - 1.0) / across, (1.0 - 2.0 * y / height) / up]);
        galaxy::step(&mut scene.stars, count, seconds, pointer)?;
        Ok(scene.device.synchronize_async().await?)
    }
}
