//! One frame, drawn with no window.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use anyhow::{Context, Result};

use crate::galaxy;
use crate::scene::Scene;

/// wgpu copies rows of a multiple of 256 bytes.
const WIDTH: u32 = 1280;
const HEIGHT: u32 = 720;
const COUNT: usize = 1 << 17;

pub fn write(path: &Path) -> Result<()> {
    let pixels = pollster::block_on(draw_after(10))?;
    let file = File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
    let mut encoder = png::Encoder::new(BufWriter::new(file), WIDTH, HEIGHT);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}

async fn draw_after(steps: usize) -> Result<Vec<[u8; 4]>> {
    let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await?;
    let format = wgpu::TextureFormat::Rgba8Unorm;
    let mut scene = Scene::new(&adapter, format).await?;
    let texture = scene.gpu.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: WIDTH, height: HEIGHT, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    for _ in 0..steps {
        galaxy::step(&mut scene.stars, COUNT, 0.1, None)?;
    }
    scene.draw(&texture, COUNT);

    // Here wgpu writes a shared buffer, and khal reads it.
    let pixels = scene.device.shared((WIDTH * HEIGHT) as usize, wgpu::BufferUsages::empty())?;
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * WIDTH), ..Default::default() };
    let mut encoder = scene.gpu.create_command_encoder(&Default::default());
    let destination = wgpu::TexelCopyBufferInfo { buffer: pixels.wgpu(), layout };
    encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
    scene.queue.submit([encoder.finish()]);
    Ok(pixels.to_vec_async().await?)
}

#[test]
fn the_core_is_bright_and_the_stars_move() -> Result<()> {
    let [before, after] = [pollster::block_on(draw_after(0))?, pollster::block_on(draw_after(3))?];
    let (corner, core) = (after[0], after[(HEIGHT / 2 * WIDTH + WIDTH / 2) as usize]);
    assert!(corner[0] < 16 && core[0] > 200, "the corner is {corner:?}, and the core {core:?}");
    assert!(before.iter().zip(&after).filter(|(a, b)| a != b).count() > COUNT);
    Ok(())
}
