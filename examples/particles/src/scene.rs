//! The stars, and wgpu's pipeline that draws them.

use anyhow::Result;
use khal::wgpu::SharedBuffer;

use crate::galaxy::{self, Star};

const BACKGROUND: wgpu::Color = wgpu::Color { r: 0.012, g: 0.014, b: 0.035, a: 1.0 };

pub struct Scene {
    pub gpu: wgpu::Device,
    pub queue: wgpu::Queue,
    pub device: khal::Device,
    pub stars: SharedBuffer<Star>,
    pipeline: wgpu::RenderPipeline,
    view: wgpu::Buffer,
    bindings: wgpu::BindGroup,
}

/// From the galaxy's plane, which is seen at a slant, to a frame of this size.
pub fn scale([width, height]: [u32; 2]) -> [f32; 2] {
    let [width, height] = [width as f32, height as f32];
    let pixels = width.min(1.7 * height);
    [pixels / width, 0.6 * pixels / height]
}

impl Scene {
    /// A scene to draw on textures of `format`.
    pub async fn new(adapter: &wgpu::Adapter, format: wgpu::TextureFormat) -> Result<Self> {
        let (gpu, queue, device) = khal::wgpu::request_device(adapter, &Default::default()).await?;
        let (stars, pipeline) = (galaxy::create(&device)?, pipeline(&gpu, format));
        let view = gpu.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 32,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let bindings = gpu.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: view.as_entire_binding() }],
        });
        Ok(Self { gpu, queue, device, stars, pipeline, view, bindings })
    }

    /// Queues the drawing of the first `count` stars, as khal's work so far leaves them.
    pub fn draw(&self, target: &wgpu::Texture, count: usize) {
        let size = [target.width(), target.height()];
        let ([x, y], [width, height]) = (scale(size), size.map(|it| it as f32));
        let zoom = x * width / 1200.0;
        let brightness = (40_000.0 / count as f32).powf(0.7).min(2.0) * 0.5;
        let view = [x, y, zoom / width, zoom / height, brightness];
        self.queue.write_buffer(&self.view, 0, bytemuck::bytes_of(&view));

        let mut encoder = self.gpu.create_command_encoder(&Default::default());
        let attachment = wgpu::RenderPassColorAttachment {
            view: &target.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Clear(BACKGROUND), ..Default::default() },
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.set_vertex_buffer(0, self.stars.wgpu().slice(..));
        pass.draw(0..3, 0..count as u32);
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }
}

fn pipeline(gpu: &wgpu::Device, format: wgpu::TextureFormat) -> wgpu::RenderPipeline {
    let module = &gpu.create_shader_module(wgpu::include_wgsl!("stars.wgsl"));
    let stars = wgpu::VertexBufferLayout {
        array_stride: size_of::<Star>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4],
    };
    // Light adds up, by less as it nears white.
    let color = wgpu::BlendComponent {
        dst_factor: wgpu::BlendFactor::OneMinusSrc,
        ..wgpu::BlendComponent::REPLACE
    };
    let blend = Some(wgpu::BlendState { color, alpha: wgpu::BlendComponent::OVER });
    gpu.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(stars)],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(wgpu::ColorTargetState { blend, ..format.into() })],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}
