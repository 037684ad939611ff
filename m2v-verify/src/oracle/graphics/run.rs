//! Runs the real module on what its wrapper was given.

use m2v_core::reflect::{Graphics, Handle, Interpolation, Stage, ViewType};
use m2v_core::{Options, Shader};

use super::textures::{MadeUpTexture, Texels};
use super::{DEPTH, Field, INSTANCE, OUTPUTS, Port, Staging, TEXEL_BYTES, THREADS, WordKind, partner};
use crate::device::{
    Arguments, Buffers, Device, Draw, Error, Launch, Outcome, Pass, PixelFormat, Primitive, Texture, to_bytes,
};

const ROW_BYTES: usize = (THREADS * TEXEL_BYTES) as usize;

/// Copies as much as both have, from `at` on in `to`.
fn overlay(to: &mut [u8], at: usize, from: &[u8]) {
    for (to, from) in to.iter_mut().skip(at).zip(from) {
        *to = *from;
    }
}

fn location(graphics: &Graphics, port: &Port) -> Option<u32> {
    let Port::Varying(key) = port else { return None };
    graphics.varyings.iter().find(|varying| varying.key == *key).map(|varying| varying.location)
}

/// Points with these attributes, each by location and with a texel for each point.
fn points(count: u32, target: Texture, attributes: &[(u32, WordKind, &[u8])]) -> Draw {
    let mut draw = Draw::new(Primitive::Points, count, target);
    draw.instances = INSTANCE..INSTANCE + 1;
    draw.stride = attributes.len() as u32 * TEXEL_BYTES;
    draw.attributes =
        (0..).zip(attributes).map(|(n, &(location, kind, _))| (location, (kind.format(), n * TEXEL_BYTES))).collect();
    let texels =
        |thread| attributes.iter().filter_map(move |(_, _, bytes)| bytes.chunks(TEXEL_BYTES as usize).nth(thread));
    draw.vertex_data = (0..THREADS as usize).flat_map(texels).flatten().copied().collect();
    draw
}

impl Staging {
    /// Sets the options that tell a module about the made-up textures, and that its partner reads every output as flat.
    pub fn fix(&self, options: &mut Options) {
        let mut arguments = Arguments::default();
        arguments.textures.extend(self.textures.iter().map(|texture| (texture.slot, texture.with_bytes(Vec::new()))));
        arguments.fix(options);
        for (field, _) in &self.outputs {
            if let Port::Varying(key) = &field.port {
                options.interpolation.push((key.clone(), Interpolation::Flat));
            }
        }
    }

    /// Gives the wrapper's buffers as the device left them.
    pub fn run(&self, device: &Device, shader: &Shader, launch: &Launch) -> Result<Buffers, Error> {
        let mut buffers = launch.arguments.buffers.clone();
        let mut launch = launch.clone();
        launch.arguments.samplers = self.samplers.clone();
        let bound: Vec<&MadeUpTexture> = self.textures.iter().filter(|texture| is_bound(texture, shader)).collect();
        for texture in &bound {
            let bytes = match &texture.contents {
                Texels::Fixed(bytes) => bytes,
                Texels::Buffer(number) => &buffers[number],
            };
            launch.arguments.textures.insert(texture.slot, texture.with_bytes(bytes.clone()));
        }
        let mut outputs = buffers.get(&OUTPUTS).cloned().unwrap_or_default();
        let outcome = match &shader.reflection.graphics {
            None => device.run(shader, &launch)?,
            Some(graphics) if shader.reflection.stage == Stage::Vertex => {
                self.vertices(device, shader, graphics, launch.arguments, &mut outputs)?
            }
            Some(graphics) => self.fragments(device, shader, graphics, launch.arguments, &mut outputs)?,
        };
        buffers.extend(outcome.buffers);
        buffers.insert(OUTPUTS, outputs);
        for texture in bound {
            if let (Texels::Buffer(number), Some(texels)) = (&texture.contents, outcome.textures.get(&texture.slot)) {
                buffers.entry(*number).and_modify(|buffer| overlay(buffer, 0, texels));
            }
        }
        Ok(buffers)
    }

    fn vertices(
        &self,
        device: &Device,
        shader: &Shader,
        graphics: &Graphics,
        arguments: Arguments,
        outputs: &mut Vec<u8>,
    ) -> Result<Outcome, Error> {
        let is_read = |field: &Field, at| {
            graphics
                .attributes
                .iter()
                .any(|attribute| attribute.location == at && WordKind::of(attribute.scalar) == field.kind)
        };
        let attributes = self.inputs.iter().filter_map(|(field, bytes)| match field.port {
            Port::Attribute(at) if is_read(field, at) => Some((at, field.kind, bytes.as_slice())),
            _ => None,
        });
        let draw = points(self.points, Texture::plane(PixelFormat::R8Unorm, 1, 1), &attributes.collect::<Vec<_>>());
        let draw = draw.vertex(arguments).fragment(Arguments::default().buffer(0, outputs));

        let mut vertex = shader.clone();
        let first_free = graphics.varyings.iter().map(|varying| varying.location + 1).max().unwrap_or(0);
        let recorder = partner::expose_built_ins(&mut vertex.words, first_free).map(|built_ins| {
            let exposed = |port: &Port| {
                built_ins.iter().find(|&&(built_in, _)| Port::BuiltIn(built_in) == *port).map(|&(_, location)| location)
            };
            let placed = (self.outputs.iter()).filter_map(|(field, row)| {
                Some((field, location(graphics, &field.port).or(exposed(&field.port))?, *row))
            });
            partner::recorder(&placed.collect::<Vec<_>>(), shader)
        });
        let mut picture = device.draw(&[Pass { vertex: &vertex, fragment: recorder.as_ref(), draw: &draw }])?;
        if let Some(recorded) = picture.fragment.buffers.remove(&0) {
            *outputs = recorded;
        }
        Ok(picture.vertex)
    }

    fn fragments(
        &self,
        device: &Device,
        shader: &Shader,
        graphics: &Graphics,
        arguments: Arguments,
        outputs: &mut [u8],
    ) -> Result<Outcome, Error> {
        let centre = |pixel: u32| [(2 * pixel + 1) as f32 / THREADS as f32 - 1.0, 0.0, DEPTH, 1.0];
        let positions = to_bytes(&(0..THREADS).flat_map(centre).collect::<Vec<_>>());
        let mut attributes = vec![(0, WordKind::Float, positions.as_slice())];
        let mut varyings = Vec::new();
        for (field, bytes) in &self.inputs {
            if let Some(location) = location(graphics, &field.port) {
                attributes.push((attributes.len() as u32, field.kind, bytes));
                varyings.push((field, location));
            }
        }
        let feeder =
            partner::feeder(&Field { port: Port::Attribute(0), kind: WordKind::Float, lanes: 4 }, &varyings, shader);

        let fetched = shader.reflection.bindings.iter().filter_map(|binding| match &binding.handle {
            Some(Handle::Attachment(attachment)) => Some((attachment.index, attachment.scalar)),
            _ => None,
        });
        let used: Vec<_> =
            graphics.targets.iter().map(|target| (target.location, target.scalar)).chain(fetched).collect();
        let target = |index: u32| {
            let kind = used
                .iter()
                .find(|&&(attachment, _)| attachment == index)
                .map_or(WordKind::Float, |&(_, scalar)| WordKind::of(scalar));
            let mut bytes = vec![0u8; ROW_BYTES];
            overlay(&mut bytes, 0, outputs.get(index as usize * ROW_BYTES..).unwrap_or_default());
            Texture::plane(kind.format(), THREADS, 1).texels(&bytes)
        };
        let mut draw = points(self.points, target(0), &attributes).fragment(arguments);
        draw.targets.extend((1..=used.iter().map(|&(attachment, _)| attachment).max().unwrap_or(0)).map(target));
        let picture = device.draw(&[Pass { vertex: &feeder, fragment: Some(shader), draw: &draw }])?;
        for row in graphics.targets.iter().map(|target| target.location as usize) {
            overlay(outputs, row * ROW_BYTES, &picture.targets[row]);
        }
        Ok(picture.fragment)
    }
}

/// Arguments that constants gate may share a slot, and the module has one of them.
fn is_bound(texture: &MadeUpTexture, shader: &Shader) -> bool {
    let lacks_1d_arrays = shader.reflection.wgpu.is_some() && texture.shape.view == ViewType::D1Array;
    let view = if lacks_1d_arrays { ViewType::D2Array } else { texture.shape.view };
    shader.reflection.bindings.iter().any(|binding| {
        matches!(&binding.handle, Some(Handle::Texture(wanted))
            if binding.slot == Some(texture.slot)
                && (wanted.view, wanted.depth, WordKind::of(wanted.scalar)) == (view, texture.shape.depth, texture.kind))
    })
}
