//! Takes the place of `wgpu/` when that feature is off. There is then no adapter, and so nothing can run on one.

use std::time::Duration;

use m2v_core::Shader;

use super::{Error, Launch, Outcome, Pass, Picture, Timing};

pub(super) enum Adapter {}

impl Adapter {
    pub fn open(_: Duration) -> Result<Self, Error> {
        Err(Error::NoWgpu)
    }

    pub fn supports(&self, _: &Shader) -> Result<(), Error> {
        match *self {}
    }
}

pub(super) fn run(adapter: &Adapter, _: &Shader, _: &Launch) -> Result<Outcome, Error> {
    match *adapter {}
}

pub(super) fn profile(adapter: &Adapter, _: &Shader, _: &Launch, _: u32) -> Result<Timing, Error> {
    match *adapter {}
}

pub(super) fn draw(adapter: &Adapter, _: &[Pass]) -> Result<Picture, Error> {
    match *adapter {}
}
