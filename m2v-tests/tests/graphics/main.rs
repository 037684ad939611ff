//! Stages, their interfaces, textures and samplers, each run on the device against known pixels.

mod amplification;
mod edges;
mod features;
mod fragment;
mod handles;
mod imageblocks;
mod levels;
mod linking;
mod mesh;
mod objects;
mod ordering;
mod quads;
mod samples;
mod sampling;
mod scene;
mod source;
mod stage_in;
mod tessellation;
mod texels;
mod verify;
mod vertex;
mod wgpu;
