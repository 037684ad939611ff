//! Samples of types, memory, calls and SIMD groups.

use m2v_core::{Library, Simd};
use m2v_tests::Kernel;
use m2v_tests::air::Function;

use super::Samples;

/// `steps` make `%y` from `%x`, which is loaded from a buffer of words as a `ty`.
fn mapping(ty: &str, steps: &str) -> Kernel {
    let body = format!("%x = load {ty}, %data[%id]\n{steps}\nstore {ty} %y, %out[%id]\nret void");
    Kernel::new(
        "device uint* data, device uint* out, threadgroup uint* tile, uint id [[thread_position_in_grid]]",
        body,
    )
}

fn words(steps: &str) -> Kernel {
    mapping("i32", steps)
}

pub fn add(samples: &mut Samples) {
    types(samples);
    memory(samples);
    calls(samples);
    visible_functions(samples);
    simd(samples);
}

fn types(samples: &mut Samples) {
    for ty in ["i8", "i16"] {
        let steps = format!("%n = trunc i32 %x to {ty}\n%m = mul {ty} %n, %n\n%y = sext {ty} %m to i32");
        samples.add("Integers of 8 to 64 bits", words(&steps));
    }
    samples.add("Integers of 8 to 64 bits", mapping("i64", "%y = mul i64 %x, %x"));
    samples.add("`float`, with fast maths", mapping("float", "%y = call fast float @air.fast_sin.f32(float %x)"));
    samples.add("`float`, precise", mapping("float", "%y = call float @air.sin.f32(float %x)"));
    let narrow = |ty| format!("%n = fptrunc float %x to {ty}\n%m = fmul fast {ty} %n, %n\n%y = fpext {ty} %m to float");
    samples.add("`half`", mapping("float", &narrow("half")));
    samples.add("`bfloat`", mapping("float", &narrow("bfloat")));
    samples.add("`double`", mapping("double", "%y = fmul double %x, %x"));
    let repack = |name| {
        words(&format!(
            "%v = call <4 x float> @air.unpack.{name}.v4f32(i32 %x)\n%y = call i32 @air.pack.{name}.v4f32(<4 x float> %v)"
        ))
    };
    samples.add("Packing and unpacking normalised formats", repack("unorm4x8"));
    samples.add("Packing and unpacking `rgb9e5` and `rg11b10f`", repack("rgb9e5"));
    samples
        .add("Function constants", words("%n = load i32, ptr addrspace(2) @n\n%y = add i32 %x, %n").constant("uint n"));
}

fn memory(samples: &mut Samples) {
    samples.add("`device` and `constant` buffers", words("%y = add i32 %x, 1"));
    let coherent = "%y = call i32 @air.load.device_coherent.i32.p1i32(ptr addrspace(1) %data)";
    for steps in [coherent, "%y = load volatile i32, ptr addrspace(1) %data"] {
        samples.add("`volatile` and `coherent` accesses", words(steps));
    }
    samples.add("8-bit accesses to buffers", mapping("i8", "%y = add i8 %x, 1"));
    samples.add("16-bit accesses to buffers", mapping("i16", "%y = add i16 %x, 1"));
    let shared = |ty, cast| {
        words(&format!(
            "%n = {cast} i32 %x to {ty}\nstore {ty} %n, %tile[%id]\ncall void @air.wg.barrier(i32 2, i32 1)\n%y = load i32, %tile[0]"
        ))
    };
    samples.add("`threadgroup` memory and barriers", shared("i32", "bitcast"));
    samples.add("8-bit stores to `threadgroup` memory", shared("i8", "trunc"));
    samples.add("16-bit stores to `threadgroup` memory", shared("i16", "trunc"));
    let chosen = "%c = trunc i32 %x to i1\n%p = select i1 %c, ptr addrspace(1) %data, ptr addrspace(1) %out";
    samples.add("Pointers chosen at run time", words(&format!("{chosen}\n%y = load i32, ptr addrspace(1) %p")));
    let compared = "%c = icmp eq ptr addrspace(1) %data, %out\n%y = zext i1 %c to i32";
    samples.add("Buffers compared with null or each other", words(compared));
    let followed = "%p = load ptr addrspace(1), ptr addrspace(1) %data\n%y = load i32, ptr addrspace(1) %p";
    samples.add("Pointers in buffers", words(followed));

    let atomic = |ty, name, pointer| {
        mapping(ty, &format!("%y = call {ty} @air.atomic.{name}({pointer}, {ty} %x, i32 0, i32 2, i1 true)"))
    };
    let (device, threadgroup) = ("ptr addrspace(1) %data", "ptr addrspace(3) %tile");
    samples.add("32-bit integer atomics", atomic("i32", "global.add.u.i32", device));
    samples.add("32-bit integer atomics", atomic("i32", "local.max.s.i32", threadgroup));
    samples.add("Float atomic add and subtract", atomic("float", "global.add.f32", device));
    samples.add("64-bit atomics on buffers", atomic("i64", "global.max.u.i64", device));
    let alone =
        "%y = call i64 @air.atomic.global.max.u.i64(ptr addrspace(1) %data, i64 7, i32 0, i32 2, i1 true)\nret void";
    samples.add("64-bit atomics on buffers", Kernel::new("device ulong* data", alone));
    samples.add("64-bit atomics on `threadgroup` memory", atomic("i64", "local.max.u.i64", threadgroup));

    let counter = words("store i32 %x, ptr addrspace(1) @count\n%y = add i32 %x, 1");
    samples.add("Writing a program-scope variable", counter.with("@count = addrspace(1) global i32 0"));
    let sized =
        "%a = alloca i32, i32 %x\nstore i32 1, ptr %a\n%p = getelementptr i32, ptr %a, i32 %id\n%y = load i32, ptr %p";
    samples.add("A variable whose size is only known at run time", words(sized));
}

fn calls(samples: &mut Samples) {
    let recursive = "define internal i32 @down(i32 %x, i32 %depth) noinline {
        %done = icmp eq i32 %depth, 0\nbr i1 %done, label %end, label %more\nend:\nret i32 %x
        more:\n%less = sub i32 %depth, 1\n%inner = call i32 @down(i32 %x, i32 %less)\n%r = mul i32 %inner, %x\nret i32 %r\n}";
    let down = |depth| words(&format!("%y = call i32 @down(i32 %x, i32 {depth})")).with(recursive);
    samples.add("Recursion that ends within 16 levels", down("3"));
    samples.add("Other recursion", down("%id"));
    samples.add("A call of a function with no body", words("%y = call i32 @llvm.agx.novel(i32 %x)"));
    let trap = "%fails = icmp eq i32 %x, 0\nbr i1 %fails, label %stop, label %go
        stop:\ncall void @llvm.trap()\nunreachable\ngo:\n%y = add i32 %x, 1";
    samples.add("Traps", words(trap));
    let text = "ptr addrspace(2) @text";
    let log = format!(
        "%arguments = alloca i32\nstore i32 %x, ptr %arguments\n%y = add i32 %x, 1
         call void @air.os_log({text}, {text}, i32 0, {text}, ptr %arguments, i64 4)"
    );
    samples.add("`os_log`", words(&log).with("@text = internal addrspace(2) constant [3 x i8] c\"%d\\00\""));
    samples.add(
        "Core Image kernels",
        Function::new("ci", "float4 out: ci_builtin", "float4 pixel: ci_builtin", "return %pixel"),
    );
    let command = "call void @air.draw_primitives_render_command(ptr addrspace(1) %data, i32 %id, i32 3, i32 0, i32 3, i32 1, i32 0)";
    samples.add("Indirect command buffers", words(&format!("{command}\n%y = add i32 %x, 1")));

    let tensor = "%t = alloca [64 x i8]\n%sizes = alloca i32\nstore i32 %x, ptr %sizes
        call void @air.init_strided_private_tensor.i32.global(ptr %t, i16 1, ptr addrspace(1) %data, ptr %sizes, ptr %sizes, i8 0)
        %y = call i32 @air.get_extent_private_tensor.i32(ptr %t, i16 1, i16 0)";
    samples.add("`tensor_inline`, `matmul2d`, `convolution2d`", words(tensor));
    let handle = "%y = call i32 @air.get_extent_global_tensor.i32(ptr addrspace(1) %data, i16 1, i16 0)";
    samples.add("Tensors as arguments", words(handle));
}

fn visible_functions(samples: &mut Samples) {
    let library = Function::new("visible", "uint y: visible_output", "uint x: visible_input", "return %x");
    let library = library.constant("uint level").to_string();
    let kernel = |tables: u32, steps: &str| {
        let arguments = format!(
            "uint* out: buffer location_index 0 1 read_write;
             visible_function_table table: visible_function_table location_index 1 {tables} read"
        );
        Function::kernel(&arguments, &format!("{steps}\nstore i32 %y, ptr addrspace(1) %out\nret void"))
    };
    let call = "%f = call ptr @air.get_function_pointer_visible_function_table($table, i32 0)
        %result = call <{ i32 }> %f(i32 1)\n%y = extractvalue <{ i32 }> %result, 0";
    let size = "%y = call i32 @air.get_size_visible_function_table($table)";
    let stored = "%y = load i32, ptr addrspace(2) @functions";
    let array = "@functions = addrspace(2) constant [1 x ptr] [ptr @f]\ndefine void @f() {\nret void\n}";
    let imported = kernel(1, "%y = call i32 @_Z6helperv()").with("declare i32 @_Z6helperv()");
    for (row, kernel) in [
        ("Visible functions and their tables", kernel(1, call)),
        ("The `size` and `empty` of such a table", kernel(1, size)),
        ("An array of such tables as an argument", kernel(2, call)),
        ("Function pointers in a `constant` array", kernel(1, stored).with(array)),
        ("Linking two function constants with one index", kernel(1, call).constant("float other")),
    ] {
        samples.add(row, kernel).linked = Library::parse(library.as_bytes()).unwrap().visible_functions();
    }
    let dynamic = "define i32 @_Z6helperv() {\nret i32 1\n}\n!air.version = !{!0}\n!0 = !{i32 2, i32 6, i32 0}";
    samples.add("Functions of a dynamic library", imported).linked =
        Library::parse(dynamic.as_bytes()).unwrap().visible_functions();
}

fn simd(samples: &mut Samples) {
    let matrix = |lane| {
        let steps = format!(
            "%m = call <64 x float> @air.simdgroup_matrix_8x8_init_filled.v64f32.f32(float %x)
             %p = call <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f32.v64f32.v64f32(<64 x float> %m, <64 x float> %m, <64 x float> %m)
             %y = extractelement <64 x float> %p, i32 {lane}"
        );
        mapping("float", &steps)
    };
    for kernel in [
        words("%y = call i32 @air.simd_sum.u.i32(i32 %x)"),
        words("%y = call i32 @air.quad_shuffle.u.i32(i32 %x, i16 1)"),
    ] {
        samples.add("SIMD and quad operations, `emulated`", &kernel);
        samples.add("SIMD and quad operations, `native`", &kernel).simd = Simd::Native;
    }
    samples.add("`simdgroup_matrix`", matrix(1));
    samples.add("Elements of a `simdgroup_matrix` past a thread's two", matrix(2));
    let copy = |offset| {
        let (size, offset) = ("i64 4, i64 1, <2 x i64> <i64 4, i64 4>", format!("<2 x i64> <i64 {offset}, i64 0>"));
        words(&format!(
            "%event = call ptr @air.simdgroup_async_copy_2d.p3i8.p1i8(i64 4, i64 4, ptr addrspace(3) %tile, {size}, ptr addrspace(1) %data, {size}, {offset}, i32 0)
             call void @air.wg.barrier(i32 2, i32 1)\n%y = load i32, %tile[%id]"
        ))
    };
    samples.add("`simdgroup_async_copy`", copy(0));
    samples.add("`simdgroup_async_copy` with a tile offset", copy(1));
}
