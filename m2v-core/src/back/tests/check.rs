//! Plants one fault at a time in a sound module.

use super::*;

#[test]
fn accepts_the_sound_module() {
    assert_eq!(check(&edited(&[]), VulkanVersion::V1_2, &reflection()), Ok(()));
}

#[test]
fn rejects_each_planted_fault() {
    const SUM: &str = "IAdd %u32 %sum %x %one";
    for (problem, old, new) in [
        ("wrong number of operands", SUM, "IAdd %u32 %sum %x"),
        ("defined twice", SUM, "IAdd %u32 %x %one %one"),
        ("before its definition", SUM, "IAdd %u32 %sum %to %one"),
        ("result type is no type", SUM, "IAdd %one %sum %x %one"),
        ("never defined", "Decorate %words Aliased", "Decorate %ghost Aliased"),
        ("given twice", "Decorate %words Aliased", "Decorate %words Binding 3"),
        ("declared twice", "TypeBool %bool", "TypeBool %bool; TypeBool %again"),
        ("out of place", SUM, "Constant %u32 %late 1"),
        ("no stride", "Decorate %word_array ArrayStride 4", ""),
        ("does not dominate", "Store %to %x", "Store %to %sum"),
        ("types are wrong", SUM, "IAdd %u32 %sum %x %real"),
        ("types are wrong", SUM, "IAdd %u32 %sum %x %u32"),
        ("types are wrong", SUM, "FAdd %u32 %sum %x %x"),
        ("types are wrong", SUM, "UConvert %u32 %sum %x"),
        ("types are wrong", SUM, "Select %u32 %sum %x %x %x"),
        ("types are wrong", SUM, "Bitcast %u32 %sum %byte"),
        ("types are wrong", SUM, "ExtInst %f32 %sum %glsl 13 %x"),
        ("types are wrong", SUM, "ExtInst %f32 %sum %glsl 26 %real"),
        ("types are wrong", SUM, "AtomicIAdd %u8 %sum %from %one %zero %byte"),
        ("types are wrong", SUM, "ControlBarrier %x %one %zero"),
        ("types are wrong", SUM, "GroupNonUniformShuffle %u8 %sum %subgroup %byte %one"),
        ("types are wrong", "Store %to %x", "Store %to %real"),
        ("types are wrong", "%from %bytes", "%from %words"),
        ("types are wrong", "Decorate %word_block Block", ""),
        ("cannot be a specialization", "Constant %f32 %real 0", "SpecConstantOp %f32 %real 124 %one"),
        ("undefined for negative", SUM, "SRem %u32 %sum %x %one"),
        ("undefined for negative", SUM, "SMod %u32 %sum %x %one"),
        ("is no constant", SUM, "GroupNonUniformQuadBroadcast %u32 %sum %subgroup %x %x"),
        ("is no constant", SUM, "GroupNonUniformBroadcast %u32 %sum %subgroup %x %x"),
        ("only some floats", "LocalSize 1 1 1", "LocalSize 1 1 1; ExecutionMode %main RoundingModeRTE 16"),
        ("condition is no bool", "BranchConditional %small %then", "BranchConditional %x %then"),
        ("block does not end", "Branch %body", ""),
        ("outside every block", "Label %entry", ""),
        ("no label", "Branch %header", "Branch %x"),
        ("do not go together", "SelectionMerge %chosen 0", ""),
        ("cases are wrong", "1 %first 2", "2 %first 2"),
        ("no merge instruction", "SelectionMerge %join 0", ""),
        ("entered from elsewhere", "SelectionMerge %join 0", "SelectionMerge %latch 0"),
        ("enters another construct", "Branch %chosen", "Branch %second"),
        ("outside its switch", "2 %second", "2 %after"),
        ("back edge comes from outside", "Branch %chosen", "Branch %header"),
        ("leaves its construct", "%small %header %after", "%small %after %after"),
        ("no back edge", "BranchConditional %small %header %after", "Unreachable"),
        ("called `main`", "\"main\"", "\"other\""),
        ("not those of the stage", "ExecutionMode %main LocalSize 1 1 1", ""),
        ("does not list", "%words %bytes", "%words"),
        ("not Aliased", "Decorate %bytes Aliased", ""),
        ("written though NonWritable", "Decorate %words Aliased", "Decorate %words NonWritable"),
        ("not written as reflection says", "Store %to %x", ""),
    ] {
        rejects(problem, &[(old, new)], |_| ());
    }
    rejects("is dead", &[("AccessChain %to_word %to %words %zero %zero", ""), ("Store %to %x", "")], |_| ());
}

#[test]
fn rejects_wrong_reflection() {
    rejects("missing from reflection", &[], |reflection| reflection.bindings[0].binding = 4);
    rejects("another type or count", &[], |reflection| {
        reflection.bindings[0].descriptor = DescriptorType::SampledImage
    });
    rejects("not written as reflection says", &[], |reflection| reflection.bindings[0].written = false);
    let unaliased = [("Store %to %x", ""), ("Decorate %words Aliased", "")];
    rejects("lacks NonWritable", &unaliased, |reflection| reflection.bindings[0].written = false);
    rejects("not declared", &[], |reflection| {
        reflection.bindings.push(Binding { binding: 4, ..reflection.bindings[0].clone() })
    });
    rejects("not those of the stage", &[], |reflection| reflection.stage = Stage::Vertex);
}

#[test]
fn rejects_wrong_stage_inputs() {
    let fragment = |decorations| {
        [
            ("GLCompute %main \"main\"", "Fragment %main \"main\" %a %b"),
            ("LocalSize 1 1 1", decorations),
            (
                "Function %void",
                "TypePointer %in Input %u32; Variable %in %a Input; Variable %in %b Input; Function %void",
            ),
        ]
    };
    for (problem, decorations) in [
        ("built in or located", "OriginUpperLeft"),
        ("not flat", "OriginUpperLeft; Decorate %a Location 0"),
        ("share a place", "OriginUpperLeft; Decorate %a Location 0; Decorate %a Flat; Decorate %b Location 0"),
    ] {
        rejects(problem, &fragment(decorations), |reflection| reflection.stage = Stage::Fragment);
    }
}

#[test]
fn no_damaged_word_panics() {
    let Body { words, id_bound } = edited(&[]);
    let mut rejected = 0;
    for position in 0..words.len() {
        for word in [0, 1, 7, words[position] + 1, words[position] ^ 1 << 16, u32::MAX] {
            let mut damaged = words.clone();
            damaged[position] = word;
            rejected +=
                usize::from(check(&Body { words: damaged, id_bound }, VulkanVersion::V1_2, &reflection()).is_err());
        }
    }
    assert!(rejected > 4 * words.len(), "{rejected} of {}", 6 * words.len());
}

#[test]
fn rejects_an_interlock_that_a_thread_can_skip() {
    let begin = ("Branch %header", "BeginInvocationInterlockEXT; Branch %header");
    let end = ("Store %to %x", "Store %to %x; EndInvocationInterlockEXT");
    assert!(build(&[begin, end], &Options::default()).is_ok());
    let [kill, leave] = [("Branch %chosen", "Kill"), ("Branch %chosen", "Return")];
    let begin_late = ("Label %after", "Label %after; BeginInvocationInterlockEXT");
    for edits in
        [&[begin][..], &[end], &[begin, end, end], &[begin, end, kill], &[begin, end, leave], &[begin_late, end, leave]]
    {
        rejects("exactly once", edits, |_| ());
    }
}

#[test]
fn accepts_volatile_accesses() {
    let edits = [("Store %to %x", "Store %to %x 1"), ("TypeVoid", "Decorate %words Volatile; TypeVoid")];
    assert_eq!(check(&edited(&edits), VulkanVersion::V1_2, &reflection()), Ok(()));
}

#[test]
fn rejects_each_fault_in_a_call() {
    const CALL: &str = "FunctionCall %u32 %called %helper %x";
    const PARAMETER: &str = "FunctionParameter %u32 %given";
    const RETURN: &str = "ReturnValue %twice";
    let helper = format!(
        "TypeFunction %of_word %u32 %u32; Function %u32 %helper 0 %of_word; {PARAMETER}
         Label %start; IAdd %u32 %twice %given %given; {RETURN}; FunctionEnd; Function %void"
    );
    let sound = [("Function %void", &*helper), ("Store %to %x", &format!("{CALL}; Store %to %called"))];
    assert_eq!(check(&edited(&sound), VulkanVersion::V1_2, &reflection()), Ok(()));
    for (problem, old, new) in [
        ("types are wrong", CALL, "FunctionCall %u32 %called %helper %byte"),
        ("types are wrong", CALL, "FunctionCall %u32 %called %helper"),
        ("types are wrong", CALL, "FunctionCall %u8 %called %helper %x"),
        ("types are wrong", CALL, "FunctionCall %u32 %called %one %x"),
        ("does not dominate", "Store %to %called", "Store %to %twice"),
        ("does not dominate", "Store %to %called", "Store %to %given"),
        ("leads to no label", "Branch %body", "Branch %start"),
        ("calls itself", RETURN, "FunctionCall %u32 %again %helper %given; ReturnValue %again"),
        ("returns the wrong type", RETURN, "Return"),
        ("returns the wrong type", RETURN, "ReturnValue %real"),
        ("not of its function's type", PARAMETER, "FunctionParameter %f32 %given"),
        ("lacks a parameter", "%of_word %u32 %u32", "%of_word %u32 %u32 %u32"),
        ("not that of its type", "Function %u32 %helper", "Function %f32 %helper"),
        ("out of place", "FunctionEnd; Function %void", "FunctionEnd; Constant %u32 %late 9; Function %void"),
    ] {
        rejects(problem, &[sound[0], sound[1], (old, new)], |_| ());
    }
}
