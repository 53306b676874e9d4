//! One hidden canvas and one device, which draw every figure. Browsers allow only a few graphics contexts in a page, so
//! each figure has a plain 2D canvas that its picture is copied into.

use crate::backend::Device;
use crate::backend::gpu::Gpu;
use crate::render::Renderer;
use crate::view::draw::list::DrawList;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

#[wasm_bindgen]
extern "C" {
    type GlContext;

    #[wasm_bindgen(method, js_name = isContextLost)]
    fn is_context_lost(this: &GlContext) -> bool;
}

/// The hidden canvas, with the graphics device that draws on it.
pub struct Display {
    canvas: HtmlCanvasElement,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    renderer: Renderer,
    /// Whether the device has been lost. wgpu's callback sets it.
    lost: Arc<AtomicBool>,
    /// Whether the device has refused a pipeline since it was opened. Another device would do the same.
    refused: Rc<Cell<bool>>,
    /// The WebGL context, if there is one. wgpu does not report its loss, so the context is asked directly.
    gl: Option<GlContext>,
    /// The device as a back end for physics, if it can run compute shaders.
    pub host: Option<Arc<dyn Device>>,
}

#[cfg(target_arch = "wasm32")]
fn surface_on(instance: &wgpu::Instance, canvas: &HtmlCanvasElement) -> Option<wgpu::Surface<'static>> {
    instance.create_surface(wgpu::SurfaceTarget::Canvas(canvas.clone())).ok()
}

/// A stand-in that lets the module be type-checked natively, where there are no canvases.
#[cfg(not(target_arch = "wasm32"))]
fn surface_on(_: &wgpu::Instance, _: &HtmlCanvasElement) -> Option<wgpu::Surface<'static>> {
    None
}

fn log(error: &str) {
    web_sys::console::error_1(&error.into());
}

impl Display {
    /// The name of the graphics API that this build of the module draws with.
    pub const NAME: &str = if cfg!(feature = "webgl") { "webgl2" } else { "webgpu" };

    /// Opens a device, or returns `None` if the browser offers none that works.
    pub async fn open() -> Option<Self> {
        let canvas: HtmlCanvasElement = web_sys::window()?.document()?.create_element("canvas").ok()?.unchecked_into();
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let surface = surface_on(&instance, &canvas)?;
        let options = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = instance.request_adapter(&options).await.ok()?;
        let format = surface.get_capabilities(&adapter).formats.into_iter().find(|format| !format.has_srgb_suffix())?;
        let configuration = wgpu::SurfaceConfiguration { format, ..surface.get_default_config(&adapter, 1, 1)? };
        let renderer = Renderer::new(&adapter, format).await.inspect_err(|error| log(error)).ok()?;
        surface.configure(&renderer.device, &configuration);

        let lost = Arc::new(AtomicBool::new(false));
        let flag = lost.clone();
        renderer.device.set_device_lost_callback(move |_, _| {
            flag.store(true, Ordering::Relaxed);
            // The loss can come after a paused figure's last frame, while the frame loop sleeps.
            super::engine::wake();
        });
        // wgpu's default is to panic, which would end every figure's run.
        renderer.device.on_uncaptured_error(Arc::new(|error| log(&error.to_string())));
        let gl =
            if cfg!(feature = "webgl") { canvas.get_context("webgl2").ok()?.map(JsCast::unchecked_into) } else { None };
        let gpu =
            || Arc::new(Gpu::new(&adapter, renderer.device.clone(), renderer.queue.clone(), super::now, log)) as _;
        let host = if cfg!(feature = "webgl") { None } else { Some(gpu()) };
        Some(Self { canvas, surface, configuration, renderer, lost, refused: Rc::default(), gl, host })
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed) || self.gl.as_ref().is_some_and(GlContext::is_context_lost)
    }

    pub fn has_refused(&self) -> bool {
        self.refused.get()
    }

    /// The longest side that a picture can have, in pixels.
    pub fn limit(&self) -> u32 {
        self.renderer.device.limits().max_texture_dimension_2d
    }

    /// Makes the canvas large enough for `size`. It shrinks only when it is far too large, since resizing is slow.
    pub fn fit(&mut self, [width, height]: [u32; 2]) {
        let old_width = self.configuration.width;
        let old_height = self.configuration.height;
        if width > old_width || height > old_height || 2 * width * height < old_width * old_height {
            self.configuration.width = width;
            self.configuration.height = height;
            self.surface.configure(&self.renderer.device, &self.configuration);
        }
    }

    /// Draws a picture of `size` pixels, which must fit the hidden canvas, and copies it into a figure's canvas.
    /// `area` is the left, top, width and height to fill there. Returns whether the picture was drawn.
    pub fn show(
        &mut self,
        picture: &DrawList,
        size: [u32; 2],
        onto: &CanvasRenderingContext2d,
        area: [u32; 4],
    ) -> bool {
        use wgpu::CurrentSurfaceTexture::{Suboptimal, Success};
        let (Success(frame) | Suboptimal(frame)) = self.surface.get_current_texture() else {
            self.lost.store(true, Ordering::Relaxed);
            return false;
        };
        if let Some(outcome) = self.renderer.prepare(picture) {
            let refused = self.refused.clone();
            wasm_bindgen_futures::spawn_local(async move {
                if let Err(error) = outcome.await {
                    log(&error);
                    refused.set(true);
                    super::engine::wake();
                }
            });
        }
        self.renderer.draw(picture, &frame.texture, size);
        self.renderer.queue.present(frame);
        let [width, height] = size.map(f64::from);
        let [left, top, full_width, full_height] = area.map(f64::from);
        onto.draw_image_with_html_canvas_element_and_sw_and_sh_and_dx_and_dy_and_dw_and_dh(
            &self.canvas,
            0.0,
            0.0,
            width,
            height,
            left,
            top,
            full_width,
            full_height,
        )
        .is_ok()
    }
}
