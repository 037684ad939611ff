//! The variables that have descriptors, against the bindings that reflection lists.

use spirv::{Decoration, Dim, Op, StorageClass};

use super::interface::EntryPoint;
use crate::back::binary::ids::Flags;
use crate::back::binary::{Checked, Fault, ensure};
use crate::error::{Error, Result};
use crate::reflect::{Binding, DescriptorType};

impl EntryPoint<'_> {
    pub(super) fn bindings(&self) -> Result<()> {
        let bindings = &self.reflection.bindings;
        let mut views = vec![Vec::new(); bindings.len()];
        for &variable in self.variables {
            match self.class(variable) {
                Some(StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::UniformConstant) => {
                    let [set, binding] =
                        [Decoration::DescriptorSet, Decoration::Binding].map(|kind| self.decoration(variable, kind));
                    let reflected =
                        bindings.iter().position(|listed| (Some(listed.set), Some(listed.binding)) == (set, binding));
                    views[reflected.ok_or(Fault("a resource is missing from reflection"))?].push(variable);
                }
                Some(StorageClass::PushConstant) => {
                    ensure(self.reflection.push_constant_size > 0, "the push constants are missing from reflection")?;
                }
                _ => {}
            }
        }
        bindings.iter().zip(&views).try_for_each(|(binding, views)| {
            (self.binding(binding, views))
                .map_err(|fault| Error::internal(format!("binding `{}` {}", binding.name, fault.0)))
        })
    }

    fn binding(&self, binding: &Binding, views: &[u32]) -> Checked {
        ensure(!views.is_empty(), "is reflected but not declared")?;
        let described = views.iter().all(|&view| self.descriptor(view) == Some((binding.descriptor, binding.count)));
        ensure(described, "is reflected with another type or count")?;
        let any = |flag| views.iter().any(|&view| self.ids.get(view).flags.has(flag));
        let written = any(Flags::WRITTEN);
        let is_as_reflected = match self.reflection.wgpu {
            Some(_) => binding.written == self.ids.is_writable_resource(views[0]),
            None => binding.written == written || binding.written && any(Flags::WATCHED),
        };
        ensure(is_as_reflected, "is not written as reflection says")?;
        for &view in views {
            let flags = self.ids.get(view).flags;
            let writable = self.ids.is_writable_resource(view);
            ensure(writable || !flags.has(Flags::WRITTEN), "is written though NonWritable")?;
            ensure(
                binding.written || !writable || flags.has(Flags::ALIASED),
                "is never written but lacks NonWritable",
            )?;
            ensure(!written || views.len() == 1 || flags.has(Flags::ALIASED), "has a view that is not Aliased")?;
        }
        Ok(())
    }

    fn descriptor(&self, variable: u32) -> Option<(DescriptorType, u32)> {
        let (class, pointee) = self.ids.pointer(variable)?;
        let (element, count) = self.ids.elements(pointee);
        let descriptor = match self.ids.image_type(element).map(|image| (image.dim, image.storage)) {
            Some((Dim::DimSubpassData, _)) => DescriptorType::InputAttachment,
            Some((Dim::DimBuffer, true)) => DescriptorType::StorageTexelBuffer,
            Some((Dim::DimBuffer, false)) => DescriptorType::UniformTexelBuffer,
            Some((_, true)) => DescriptorType::StorageImage,
            Some((_, false)) => DescriptorType::SampledImage,
            None if self.ids.operands_of(element, Op::TypeAccelerationStructureKHR).is_some() => {
                DescriptorType::AccelerationStructure
            }
            None if class == StorageClass::StorageBuffer => DescriptorType::StorageBuffer,
            None if class == StorageClass::Uniform => DescriptorType::UniformBuffer,
            None => self.ids.operands_of(element, Op::TypeSampler).map(|_| DescriptorType::Sampler)?,
        };
        Some((descriptor, count))
    }
}
