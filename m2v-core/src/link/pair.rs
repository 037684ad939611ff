//! Checks two modules that are to share a pipeline.

use crate::error::{Error, Result};
use crate::metal::Stage;
use crate::reflect::{Graphics, Reflection, Varying};

/// Checks that a vertex or mesh function gives every varying that a fragment function reads, with the
/// same type and location.
pub fn check_pair(vertex: &Reflection, fragment: &Reflection) -> Result<()> {
    let producer = interface_as(vertex, Stage::Vertex)?;
    let consumer = interface_as(fragment, Stage::Fragment)?;
    let refuse = |message| Err(Error::bad_option(message).in_function(&fragment.entry));
    if let (Some(given), Some(read)) = (producer.layer, consumer.layer)
        && given != read
    {
        return refuse(format!(
            "the layer is the view in only one of `{}` and `{}`: set `multiview` for both",
            vertex.entry, fragment.entry
        ));
    }
    for input in &consumer.varyings {
        if let Some(problem) = mismatch(input, &producer.varyings) {
            return refuse(format!(
                "`{}` reads the varying `{}`, but `{}` {problem}",
                fragment.entry, input.name, vertex.entry
            ));
        }
    }
    Ok(())
}

/// The interface of a function that can stand on the same side of the rasteriser as `stage`.
fn interface_as(reflection: &Reflection, stage: Stage) -> Result<&Graphics> {
    let is_on_that_side = (reflection.stage == Stage::Fragment) == (stage == Stage::Fragment);
    match &reflection.graphics {
        Some(graphics) if is_on_that_side && graphics.rasterizes => Ok(graphics),
        _ => Err(Error::bad_option(format!("`{}` is no {} function that draws", reflection.entry, stage.name()))),
    }
}

/// Why none of `outputs` can feed `input`, as the end of a sentence about their function.
fn mismatch(input: &Varying, outputs: &[Varying]) -> Option<String> {
    // A generated key holds the type, so an output of another type is found by its name.
    let by_key = outputs.iter().find(|output| output.key == input.key);
    let Some(output) = by_key.or_else(|| outputs.iter().find(|output| output.name == input.name)) else {
        return Some("does not give it".to_owned());
    };
    let type_of = |varying: &Varying| format!("{} x {}", varying.components, varying.scalar.name());
    if type_of(output) != type_of(input) {
        Some(format!("gives it as {}, not as {}", type_of(output), type_of(input)))
    } else if output.key != input.key {
        Some(format!("gives it as `{}`, not as `{}`", output.key, input.key))
    } else if output.per_primitive && !input.per_primitive {
        Some("gives it for each primitive: name it in the fragment function's `per-primitive` setting".to_owned())
    } else if input.per_primitive && !output.per_primitive {
        Some("gives it for each vertex, and the fragment function's `per-primitive` setting names it".to_owned())
    } else if let (Some(given), Some(read)) = (output.interpolation, input.interpolation)
        && given != read
    {
        Some(format!("gives it as `{}`, not as `{}`: set `interpolation` for it", given.name(), read.name()))
    } else if (output.location, output.component) != (input.location, input.component) {
        Some("was not linked with it".to_owned())
    } else {
        None
    }
}
