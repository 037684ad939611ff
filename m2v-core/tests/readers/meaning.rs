//! What valid input reads as. Each check runs on the text and on LLVM's bitcode of it.

use m2v_core::ir::{
    Argument, Body, BuiltInInput, BuiltInOutput, Cast, Contents, Flaw, Function, FunctionAttribute, HandleKind, Module,
    Number, Op, Piece, Position, Role, Sampling, Sign, Space, Volatility, print,
};
use m2v_core::reflect::{ScalarType, Stage};

use crate::{MODERN_BITCODE, MODERN_TEXT, SAMPLE_BITCODE, SAMPLE_TEXT, read, refusals};

fn samples() -> [Module; 2] {
    [read(SAMPLE_TEXT).unwrap(), read(SAMPLE_BITCODE).unwrap()]
}

fn body<'m>(module: &'m Module, name: &str) -> &'m Function {
    match &module.functions.values().find(|symbol| symbol.name == name).unwrap().body {
        Body::Defined(function) => function,
        other => panic!("{name} is {other:?}"),
    }
}

fn listing(module: &Module) -> String {
    let defined = module.functions.values().filter(|symbol| !matches!(symbol.body, Body::Declared));
    defined
        .map(|symbol| format!("{}\n{}", symbol.name, print::function(module, body(module, &symbol.name))))
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn bodies_read_as_listed() {
    let cases = [
        (SAMPLE_TEXT, SAMPLE_BITCODE, include_str!("sample.ir")),
        (MODERN_TEXT, MODERN_BITCODE, include_str!("modern.ir")),
    ];
    for (text, bitcode, expected) in cases {
        for module in [read(text).unwrap(), read(bitcode).unwrap()] {
            assert_eq!(refusals(&module), []);
            let found = listing(&module);
            assert!(found.lines().eq(expected.lines()), "the listing is now:\n{found}");
        }
    }
}

#[test]
fn editors_change_nothing() {
    let expected = format!("{:?}", read(SAMPLE_TEXT).map(|module| (listing(&module), module.locations)));
    let crlf = SAMPLE_TEXT.lines().collect::<Vec<_>>().join("\r\n");
    for text in [
        crlf.clone(),
        crlf.replace('\n', ""),
        format!("\u{FEFF}{crlf}\r\n"),
        SAMPLE_TEXT.trim_end().replace("  ", "\t"),
    ] {
        assert_eq!(format!("{:?}", read(text).map(|module| (listing(&module), module.locations))), expected);
    }
}

#[test]
fn globals_are_laid_out_as_bytes() {
    for module in samples() {
        let global = |name| module.globals.iter().find(|(_, global)| global.name == name).unwrap();
        let bytes = |name| match &global(name).1.contents {
            Contents::Bytes { bytes, pointers } => {
                (bytes.clone(), pointers.iter().map(|p| (p.at, p.target, p.addend)).collect::<Vec<_>>())
            }
            other => panic!("{name} is {other:?}"),
        };
        assert_eq!(bytes("table"), (vec![1, 0, 0xFE, 0xFF, 3, 0], vec![]));
        assert_eq!(bytes("text").0, b"a\\\n\0");
        assert_eq!(bytes("mixed"), ([&[7, 0, 0, 0x3C][..], &[0; 12]].concat(), vec![(8, global("table").0, 4)]));
        assert!(matches!(global("gate").1.contents, Contents::Zero));
        let tile = global("tile").1;
        assert_eq!((tile.space, tile.size, tile.align), (Space::THREADGROUP, 64, 8));
        assert!(matches!(module.samplers[..], [(holder, _)] if holder == global("sampler").0));
    }
}

#[test]
fn initialisers_follow_their_priorities_or_else_their_section() {
    let order =
        |module: Module| module.initialisers.iter().map(|&id| module.functions[id].name.clone()).collect::<Vec<_>>();
    for module in samples() {
        assert_eq!(order(module), ["early", "late"]);
    }
    assert_eq!(order(read(SAMPLE_TEXT.replace("@llvm.global_ctors", "@other")).unwrap()), ["late", "early"]);
}

#[test]
fn function_constants_are_listed() {
    for module in samples() {
        let [constant] = &module.constants[..] else { panic!("{:?}", module.constants) };
        let info = &constant.info;
        assert_eq!((&*info.name, info.index, info.scalar, info.components), ("scale", 3, ScalarType::F32, 1));
        assert!(info.required);
        assert_eq!(module.globals[constant.global].name, "scale.MTL_FC_INIT_3_f");
    }
}

#[test]
fn a_kernel_has_its_arguments_in_parameter_order() {
    for module in samples() {
        let interface = module.entries.values().next().unwrap().interface.as_ref().unwrap();
        assert_eq!(interface.max_threads, Some(64));
        let [nodes, out, id] = &interface.inputs[..] else { panic!("{interface:?}") };
        assert!(matches!(id.role, Role::Position(Position::ThreadPositionInGrid)));
        assert!(matches!(out.role, Role::Buffer { slot: Number::Literal(0), no_alias: false, .. }));
        assert_eq!(module.globals[out.gate.unwrap()].name, "gate");
        let Role::Buffer { slot: Number::Literal(4), space: Space::DEVICE, element, no_alias: true, .. } = &nodes.role
        else {
            panic!("{nodes:?}")
        };
        let fields =
            element.fields.iter().map(|f| (&*f.name, f.offset, f.array_length, f.indirect, f.element.fields.len()));
        let expected = [("tag", 0, None, false, 1), ("steps", 32, Some(2), false, 0), ("next", 40, None, true, 0)];
        assert_eq!((&*element.name, element.size, fields.collect()), ("Node", 48, expected.to_vec()));
    }
    for module in [read(MODERN_TEXT).unwrap(), read(MODERN_BITCODE).unwrap()] {
        let interface = module.entries.values().next().unwrap().interface.as_ref().unwrap();
        assert!(matches!(interface.inputs[0].role, Role::Buffer { no_alias: true, .. }));
    }
}

#[test]
fn a_fragment_function_has_its_attributes_and_results() {
    for module in samples() {
        let entry = module.entries.values().nth(1).unwrap();
        assert_eq!((&*entry.name, entry.stage), ("odd name", Stage::Fragment));
        let interface = entry.interface.as_ref().unwrap();
        assert_eq!(interface.attributes, [FunctionAttribute::EarlyFragmentTests]);
        let color = Role::Color { attachment: Number::Literal(1), blend_index: Number::Literal(0) };
        assert_eq!(interface.outputs[0].role, color);
    }
}

/// Reads a fragment function with one parameter and one result, whose nodes have these operands.
fn decoded(param: &str, input: &str, output: &str) -> [Argument; 2] {
    let text = format!(
        "define float @f({param} %x) {{\nret float 0.0\n}}\n\
         !air.fragment = !{{!{{ptr @f, !{{!{{{output}}}}}, !{{!{{i32 0, {input}}}}}}}}}"
    );
    let module = read(text).unwrap();
    let interface = module.entries.values().next().unwrap().interface.as_ref().unwrap();
    [interface.inputs[0].clone(), interface.outputs[0].clone()]
}

const POSITION: &str = r#"!"air.position""#;

#[test]
fn a_word_means_what_its_place_says() {
    let [input, output] = decoded("float", POSITION, POSITION);
    assert_eq!(input.role, Role::Input(BuiltInInput::FragmentPosition));
    assert_eq!(output.role, Role::Output(BuiltInOutput::Position { is_invariant: false }));

    let [varying, _] = decoded("float", r#"!"air.fragment_input", !"user(a)", !"air.sample""#, POSITION);
    assert!(matches!(&varying.role, Role::Varying(declared) if declared.interpolation.sampling == Sampling::Sample));
    let node = r#"!"air.texture", !"air.location_index", i32 3, i32 1, !"air.sample",
                  !"air.arg_type_name", !"depth2d<float>""#;
    let [texture, _] = decoded("ptr addrspace(1)", node, POSITION);
    let Role::Handle(handle) = &texture.role else { panic!("{texture:?}") };
    assert!(matches!(&handle.kind, HandleKind::Texture { texture: Some(found), is_writable: false } if found.depth));
    assert_eq!((handle.slot, varying.flaw, texture.flaw), (Number::Literal(3), None, None));
}

#[test]
fn what_is_unknown_is_recorded_and_not_refused() {
    let [input, output] = decoded("float", r#"!"air.novel""#, r#"!"air.point_size", !"air.odd""#);
    assert_eq!((input.role, &*input.spelling.role), (Role::Unknown, "air.novel"));
    assert_eq!(output.role, Role::Output(BuiltInOutput::PointSize));
    assert_eq!(output.flaw, Some(Flaw::Qualifier("air.odd".into())));
    let [sampler, _] = decoded("ptr addrspace(2)", r#"!"air.sampler""#, POSITION);
    assert_eq!((sampler.role, sampler.flaw), (Role::Unknown, Some(Flaw::Missing("slot"))));
}

#[test]
fn lines_come_from_debug_info_or_else_from_the_text() {
    let line_of = |module: &Module, op| {
        let inst = body(module, "walk").values.values().find(|inst| inst.op == op).unwrap();
        module.source_line(inst.location).map(|line| (line.file, line.line))
    };
    let [text, bitcode] = samples();
    for module in [&text, &bitcode] {
        assert_eq!(line_of(module, Op::Offset { stride: 48 }).and_then(|(file, _)| file), None);
        assert_eq!(
            line_of(module, Op::Load { align: 2, volatility: Volatility::Plain }),
            Some((Some("sample.metal".into()), 12))
        );
        // This one is inlined from a header of Metal's library.
        assert_eq!(line_of(module, Op::Cast(Cast::Extend(Sign::Unsigned))), Some((Some("sample.metal".into()), 13)));
    }
    let store = SAMPLE_TEXT.lines().position(|line| line.contains("store i32 %total")).unwrap() as u32 + 1;
    let whole_word = Op::Store { align: 4, volatility: Volatility::Plain, piece: Piece::First };
    assert_eq!(line_of(&text, whole_word), Some((None, store)));
    assert_eq!(line_of(&bitcode, whole_word), None);
}
