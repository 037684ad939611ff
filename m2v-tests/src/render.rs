//! Translates and links a vertex and a fragment function, and draws with them.

use std::fmt::Display;
use std::fs::{self, File};
use std::path::PathBuf;

use m2v_core::{Api, Library, Linker, Options, Shader, Signature, check_pair};
use m2v_verify::device::{Draw, Pass, Picture};

use crate::run::{device, find, translate_verified, unless_unmet, validate};
use crate::wgpu;

/// Two validated stages whose varyings meet.
#[derive(Clone, Debug)]
pub struct Pair {
    /// The stages that tessellation adds.
    pub before: Vec<Shader>,
    /// The vertex or mesh function.
    pub vertex: Shader,
    /// The fragment function.
    pub fragment: Shader,
}

impl Pair {
    /// From the first function of each of two `.ll` texts.
    #[track_caller]
    pub fn new(vertex: impl Display, fragment: impl Display, options: &Options) -> Self {
        Self::from_files((vertex.to_string().as_bytes(), None), (fragment.to_string().as_bytes(), None), options)
    }

    /// Each stage is a file, and the name of a function unless it is the first.
    #[track_caller]
    pub fn from_files(vertex: (&[u8], Option<&str>), fragment: (&[u8], Option<&str>), options: &Options) -> Self {
        let functions = [vertex, fragment].map(|(file, entry)| {
            let library = Library::parse(file).unwrap_or_else(|error| panic!("{error} ({:?})", error.line()));
            (find(&library, entry), library)
        });
        let mut signatures = functions.each_ref().map(|(index, library)| library.signature(*index).unwrap());
        signatures[1].mark_per_primitive(&options.per_primitive);
        if options.api == Api::Wgpu {
            signatures.iter_mut().for_each(Signature::forbid_packing);
        }
        let linker = Linker::new(&signatures, &[]);
        let [vertex, fragment] = [0, 1].map(|side| {
            let (index, library) = &functions[side];
            let mut options = options.clone();
            linker.configure(&signatures[side], &[], &mut options).unwrap();
            let translation = translate_verified(library, *index, &options);
            let translation = translation.unwrap_or_else(|error| panic!("{:?}: refused: {error}", error.function()));
            validate(&translation, &options);
            wgpu::remember(&translation.shader, [vertex, fragment][side].0, &options);
            translation
        });
        check_pair(&vertex.shader.reflection, &fragment.shader.reflection).unwrap();
        Self { before: vertex.before, vertex: vertex.shader, fragment: fragment.shader }
    }

    /// One of the passes of [`draw_passes`].
    pub fn pass<'a>(&'a self, draw: &'a Draw) -> Pass<'a> {
        Pass { vertex: &self.vertex, fragment: Some(&self.fragment), draw }
    }

    /// [`draw_passes`], with one pass.
    #[track_caller]
    pub fn draw(&self, draw: &Draw) -> Option<Picture> {
        let mut draw = draw.clone();
        draw.before.extend(self.before.iter().cloned());
        draw_passes(&[self.pass(&draw)])
    }
}

/// Draws on the shared device. It gives `None`, through [`cannot_run`](crate::cannot_run), if no device can.
#[track_caller]
pub fn draw_passes(passes: &[Pass]) -> Option<Picture> {
    let device = device()?;
    unless_unmet(&passes[0].vertex.reflection.entry, wgpu::draw(passes).unwrap_or_else(|| device.draw(passes)))
}

/// Writes 8-bit RGBA pixels to `NAME.png` in the folder `$M2V_PICTURES`, if that is set.
pub fn save_picture(name: &str, width: u32, pixels: &[u8]) {
    let Some(folder) = std::env::var_os("M2V_PICTURES").map(PathBuf::from) else { return };
    fs::create_dir_all(&folder).unwrap();
    let file = File::create(folder.join(format!("{name}.png"))).unwrap();
    let mut encoder = png::Encoder::new(file, width, pixels.len() as u32 / 4 / width);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(pixels).unwrap();
}
