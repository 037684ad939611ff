//! Checks that some stages make a graphics pipeline.

use crate::description::{Binding, Form, Slot, Stage, State, Variable};
use crate::error::{Error, ErrorKind, Fault, Result};
use crate::numbers::LACKS_ALPHA_ID;
use crate::shader::Shader;
use crate::specialization::Values;
use crate::table::unsuitable;

impl Stage {
    /// Which argument table it has, which is also its descriptor set.
    pub(crate) fn table(self) -> usize {
        match self {
            Self::Fragment => 1,
            Self::Object => 2,
            _ => 0,
        }
    }
}

pub(crate) fn check_stages(stages: &[(&Shader, &Form)]) -> Result<()> {
    use Stage::*;
    let find = |stage| stages.iter().find(|(shader, _)| shader.stage() == stage);
    let has_any = |kinds: [Stage; 2]| kinds.into_iter().any(|stage| find(stage).is_some());
    // The last of those that it must have gives the varyings.
    let needed: &[Stage] = match () {
        _ if has_any([Object, Mesh]) => &[Mesh],
        _ if has_any([TessellationControl, TessellationEvaluation]) => {
            &[Vertex, TessellationControl, TessellationEvaluation]
        }
        _ => &[Vertex],
    };
    for (position, (shader, _)) in stages.iter().enumerate() {
        let stage = shader.stage();
        let is_repeated = stages[..position].iter().any(|(earlier, _)| earlier.stage() == stage);
        if is_repeated || !(needed.contains(&stage) || matches!(stage, Object | Fragment)) {
            return Err(Error::from(ErrorKind::WrongStage(stage)).of(shader.name()));
        }
    }
    let mut outputs = &[][..];
    for &stage in needed {
        outputs = varyings(find(stage).ok_or(ErrorKind::MissingStage(stage))?.1);
    }
    let Some((fragment, form)) = find(Fragment) else { return Ok(()) };
    let unmatched = varyings(form).iter().find(|input| !outputs.iter().any(|output| meets(output, input)));
    unmatched
        .map_or(Ok(()), |input| Err(Error::from(ErrorKind::MissingVarying(input.name.clone())).of(fragment.name())))
}

/// A pipeline is made before its textures are known, so they must be as it was told. `lacks_alpha` looks at `texture(n)`.
pub(crate) fn check_alphas(form: &Form, values: &Values, lacks_alpha: impl Fn(u32) -> Option<bool>) -> Result<()> {
    for state in &form.state {
        if let &State::TextureLacksAlpha(index) = state
            && lacks_alpha(index).is_some_and(|lacks| lacks != (values.word(LACKS_ALPHA_ID + index) != 0))
        {
            let slot = Slot::Texture(index);
            let holds_it =
                |it: &&Binding| it.slot.is_some_and(|first| (0..it.count).any(|at| first.element(at) == slot));
            return Err(unsuitable(form.bindings.iter().find(holds_it).map_or("", |it| &it.name), slot, Fault::Alpha));
        }
    }
    Ok(())
}

fn varyings(form: &Form) -> &[Variable] {
    form.graphics.as_ref().map_or(&[], |graphics| &graphics.varyings)
}

fn meets(output: &Variable, input: &Variable) -> bool {
    let keys = output.key.as_ref().zip(input.key.as_ref());
    (output.location, output.component) == (input.location, input.component)
        && output.components >= input.components
        && keys.is_none_or(|(given, read)| given == read)
}
