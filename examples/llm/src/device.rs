//! Records dispatches and runs them.

use std::time::{Duration, Instant};

use example_host::{Gpu, Result};
use m2v_host::{Encoder, Kernels, Scratch};

/// What has been recorded, and how long the host took over it.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub dispatches: u64,
    pub barriers: u64,
    pub recording: Duration,
}

pub struct Device<'gpu> {
    pub gpu: &'gpu Gpu,
    pub cost: Cost,
    kernels: Kernels,
    scratch: Scratch,
}

impl<'gpu> Device<'gpu> {
    pub fn new(gpu: &'gpu Gpu) -> Self {
        // SAFETY: the device was opened with these needs, and this borrows it.
        let kernels = unsafe { Kernels::new(&gpu.device, &gpu.needs) };
        Self { gpu, cost: Cost::default(), scratch: Scratch::new(&kernels), kernels }
    }

    /// Runs what `record` encodes, and waits for it.
    pub fn run(&mut self, record: impl FnOnce(&mut Encoder) -> Result<()>) -> Result<()> {
        self.gpu.submit(|commands| {
            let started = Instant::now();
            // SAFETY: `submit` is recording, and has waited for the run before. The model checks the shape of each
            // weight, so the kernels stay within their buffers.
            let mut encoder = unsafe {
                self.scratch.reset()?;
                self.kernels.encoder(commands, &mut self.scratch)
            };
            record(&mut encoder)?;
            let counts = encoder.end();
            self.cost.dispatches += counts.dispatches;
            self.cost.barriers += counts.barriers;
            self.cost.recording += started.elapsed();
            Ok(())
        })
    }
}
