//! Reads a model's `.safetensors` files, and puts their tensors on the device.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use example_host::{Result, Shared};
use m2v_host::Buffer;
use safetensors::SafeTensors;
use serde::Deserialize;

use crate::device::Device;
use crate::kernels::{Dtype, Mlx};
use crate::{about, read_json};

/// A tensor goes to the device in pieces of this many numbers.
const PIECE: usize = 1 << 22;

/// The contents of the files.
pub struct Checkpoint {
    folder: PathBuf,
    files: Vec<(PathBuf, Vec<u8>)>,
}

impl Checkpoint {
    /// Reads `model.safetensors`, or else the files that an index names.
    pub fn read(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Index {
            weight_map: BTreeMap<String, String>,
        }
        let mut names = BTreeSet::from(["model.safetensors".to_owned()]);
        let index = folder.join("model.safetensors.index.json");
        if !folder.join("model.safetensors").exists() && index.exists() {
            let text = read_json(&index)?;
            names = serde_json::from_str::<Index>(&text).map_err(about(&index))?.weight_map.into_values().collect();
        }
        let mut files = Vec::new();
        for path in names.iter().map(|name| folder.join(name)) {
            let bytes = std::fs::read(&path).map_err(about(&path))?;
            let foreign = |error| format!("{}: it is no whole safetensors file ({error})", path.display());
            SafeTensors::read_metadata(&bytes).map_err(foreign)?;
            files.push((path, bytes));
        }
        Ok(Self { folder: folder.to_owned(), files })
    }
}

pub struct Loader<'a, 'gpu> {
    folder: &'a Path,
    files: Vec<(&'a Path, SafeTensors<'a>)>,
    device: &'a mut Device<'gpu>,
    mlx: &'a Mlx,
    staging: Shared<'gpu, u8>,
}

impl<'a, 'gpu> Loader<'a, 'gpu> {
    pub fn new(checkpoint: &'a Checkpoint, device: &'a mut Device<'gpu>, mlx: &'a Mlx) -> Result<Self> {
        let files = checkpoint.files.iter().map(|(path, bytes)| Ok((&**path, SafeTensors::deserialize(bytes)?)));
        let files = files.collect::<Result<_>>()?;
        let staging = device.gpu.shared_buffer(&vec![0; 4 * PIECE])?;
        Ok(Self { folder: &checkpoint.folder, files, device, mlx, staging })
    }

    pub fn tensor(&mut self, name: &str, shape: &[u32]) -> Result<Buffer> {
        let found = self.optional_tensor(name, shape)?;
        Ok(found.ok_or_else(|| format!("{}: the weights lack the tensor {name}", self.folder.display()))?)
    }

    /// Copies a tensor to the device, where a kernel converts it to the model's type.
    pub fn optional_tensor(&mut self, name: &str, shape: &[u32]) -> Result<Option<Buffer>> {
        let found = self.files.iter().find_map(|(path, file)| Some((path.display(), file.tensor(name).ok()?)));
        let Some((path, tensor)) = found else { return Ok(None) };
        if !tensor.shape().iter().copied().eq(shape.iter().map(|&size| size as usize)) {
            return Err(
                format!("{path}: {name} has the shape {:?}, and config.json says {shape:?}", tensor.shape()).into()
            );
        }
        let from = match tensor.dtype() {
            safetensors::Dtype::F32 => Dtype::F32,
            safetensors::Dtype::F16 => Dtype::F16,
            safetensors::Dtype::BF16 => Dtype::BF16,
            other => return Err(format!("{path}: {name} holds {other:?}, and only F32, F16 and BF16 are read").into()),
        };
        let buffer =
            self.device.gpu.private_buffer(tensor.data().len() as u64 / from.bytes() * self.mlx.dtype.bytes())?;
        for (piece, first) in tensor.data().chunks(PIECE * from.bytes() as usize).zip((0..).step_by(PIECE)) {
            self.staging.write(piece);
            let out = self.mlx.numbers(buffer, first, piece.len() as u64 / from.bytes());
            self.device.run(|encoder| self.mlx.convert(encoder, from, self.staging.buffer, out))?;
        }
        Ok(Some(buffer))
    }
}
