//! Small files that pass the limit on inlining, and would then outgrow memory in one later pass or another.
//! Each is saved in `target/tmp/growth`, where `benches/limits.py` times its refusal.

use std::path::Path;

use m2v_core::{ErrorKind, Library, Observer, Options};
use m2v_tests::Kernel;

const OUT: &str = "device uint* out, uint id [[thread_position_in_grid]]";
const DEVICE: &str = "ptr addrspace(1)";
const SHARED: &str = "ptr addrspace(3)";

/// `count` copies of a pattern, in which `#` is the copy's number and `+` the next one's.
fn repeat(count: usize, pattern: &str) -> String {
    (0..count).map(|n| pattern.replace('#', &n.to_string()).replace('+', &(n + 1).to_string())).collect()
}

/// `body` makes `%y` from `%x`, and is inlined `2^levels` times.
fn doubled(levels: usize, body: &str) -> Kernel {
    let call = |level: &str, x: &str| format!("call i32 @f{level}({DEVICE} %out, i32 %id, i32 {x})");
    let head = |level: &str| format!("define internal i32 @f{level}({DEVICE} %out, i32 %id, i32 %x) {{\nentry:");
    let twice = format!("{}\n%a = {}\n%b = {}\nret i32 %b\n}}\n", head("+"), call("#", "%x"), call("#", "%a"));
    let first = call(&levels.to_string(), "%x");
    Kernel::new(OUT, format!("%x = load i32, %out[0]\n%y = {first}\nstore i32 %y, %out[0]\nret void")).with(format!(
        "{}\n{body}\nret i32 %y\n}}\n{}",
        head("0"),
        repeat(levels, &twice)
    ))
}

/// Remembers the last step that ended.
struct LastStep(&'static str);

impl Observer for LastStep {
    fn step(&mut self, name: &'static str) {
        self.0 = name;
    }
}

/// `after` is the step before the one that spends the budget, so that each test shows another pass stopped.
#[track_caller]
fn assert_refused(name: &str, kernel: Kernel, after: &str) {
    let (text, folder) = (kernel.to_string(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("growth"));
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(format!("{name}.ll")), &text).unwrap();
    let (library, mut last) = (Library::parse(text.as_bytes()).unwrap(), LastStep(""));
    let error = library.translate_with(0, &Options::default(), &mut last).map(drop).unwrap_err();
    assert_eq!((error.kind(), error.function()), (ErrorKind::Limit, Some("test")), "{error}");
    assert!(error.to_string().contains("instructions made"), "{error}");
    assert_eq!(last.0, after);
}

#[test]
fn the_edges_of_inlined_switches() {
    let (cases, phi) = (repeat(2000, "i32 #, label %join\n"), repeat(2000, ", [ 1, %entry ]"));
    let body = format!("switch i32 %x, label %join [\n{cases}]\njoin:\n%y = phi i32 [ 1, %entry ]{phi}");
    assert_refused("edges", doubled(14, &body), "read");
}

#[test]
fn an_array_that_each_case_of_a_switch_passes_on() {
    let (cases, phi) = (repeat(8000, "i32 #, label %join\n"), repeat(8000, ", [ %a, %entry ]"));
    let body = format!(
        "%a = load [16000 x i32], {DEVICE} %out\nswitch i32 %id, label %join [\n{cases}]
         join:\n%b = phi [16000 x i32] [ %a, %entry ]{phi}\nstore [16000 x i32] %b, {DEVICE} %out\nret void"
    );
    assert_refused("array_edges", Kernel::new(OUT, body), "inline");
}

#[test]
fn unrolled_copies() {
    let body = format!(
        "%to = getelementptr i32, {DEVICE} %out, i32 %x
         call void @llvm.memcpy.p1.p1.i64({DEVICE} align 4 %to, {DEVICE} align 4 %out, i64 512, i1 false)
         %y = add i32 %x, %id"
    );
    assert_refused("copies", doubled(14, &body), "scalarize");
}

#[test]
fn a_parameter_for_each_variable_in_each_loop() {
    const COUNT: usize = 3000;
    let variables = repeat(COUNT, "%v# = alloca i32\nstore i32 0, ptr %v#\n");
    let updates = "%old# = load i32, ptr %v#\n%new# = add i32 %old#, %id\nstore i32 %new#, ptr %v#\n";
    let (heads, updates) = (repeat(COUNT, "head#:\nbr label %head+\n"), repeat(COUNT, updates));
    let latches = repeat(COUNT, "latch+:\nbr i1 %again, label %head#, label %latch#\n");
    let body = format!(
        "{variables}%again = icmp eq i32 %id, 0\nbr label %head0
         {heads}head{COUNT}:\n{updates}br label %latch{COUNT}\n{latches}latch0:\nret void"
    );
    assert_refused("variables", Kernel::new(OUT, body), "copies");
}

/// With a constant operand, each copy is expanded where it stands.
#[test]
fn library_routines() {
    let body =
        "%f = bitcast i32 %x to float\n%t = call float @air.pow.f32(float %f, float 2.5)\n%y = bitcast float %t to i32";
    assert_refused("library", doubled(15, body), "routines");
}

#[test]
fn a_switch_for_each_access_through_a_pointer_of_many_roots() {
    let choices = repeat(250, &format!("%c# = icmp eq i32 %id, #\n%p+ = select i1 %c#, {SHARED} @g#, {SHARED} %p#\n"));
    let body = format!(
        "%p0 = getelementptr i32, {SHARED} @g0, i32 %x\n{choices}%v = load <64 x i32>, {SHARED} %p250
         %w = add <64 x i32> %v, %v\nstore <64 x i32> %w, {SHARED} %p250\n%y = add i32 %x, 1"
    );
    let globals = repeat(250, "@g# = internal addrspace(3) global [4 x i32] undef\n");
    assert_refused("roots", doubled(5, &body).with(globals), "positions");
}

#[test]
fn wide_divisions() {
    let sevens = ["i64 7"; 64].join(", ");
    let body = format!(
        "%v = load <64 x i64>, {DEVICE} %out\n%w = sdiv <64 x i64> %v, <{sevens}>
         store <64 x i64> %w, {DEVICE} %out\n%y = add i32 %x, 1"
    );
    assert_refused("divisions", doubled(9, &body), "dead-code");
}

/// Makes `%p240` one of 241 variables of this type.
fn one_of_many(ty: &str) -> String {
    let choices = repeat(240, &format!("%a# = alloca {ty}\n%p+ = select i1 %c, ptr %a#, ptr %p#\n"));
    format!("%p0 = alloca {ty}\n%c = icmp eq i32 %id, %x\n{choices}")
}

#[test]
fn sets_of_roots() {
    let body = format!("{}store i32 1, ptr %p240\n%y = load i32, ptr %p240", one_of_many("i32"));
    assert_refused("sets", doubled(10, &body), "positions");
}

#[test]
fn loads_that_may_read_any_of_many_stored_pointers() {
    let stores = repeat(250, &format!("%s# = getelementptr ptr, ptr %p240, i32 #\nstore {DEVICE} %out, ptr %s#\n"));
    let loads = repeat(4000, "%q# = getelementptr i32, ptr %p240, i32 %x#\n%x+ = load i32, ptr %q#\n");
    let body = format!("{}{stores}%x0 = add i32 %x, 1\n{loads}%y = add i32 %x4000, 1", one_of_many("[300 x ptr]"));
    assert_refused("ranges", doubled(0, &body), "positions");
}

#[test]
fn tables_of_zeros() {
    let load = "%p# = getelementptr i32, ptr addrspace(2) @t#, i32 %x#\n%x+ = load i32, ptr addrspace(2) %p#\n";
    let body = format!("%x0 = add i32 %x, 1\n{}%y = add i32 %x6000, 1", repeat(6000, load));
    let tables = repeat(6000, "@t# = internal addrspace(2) constant [65000 x i32] zeroinitializer\n");
    assert_refused("tables", doubled(0, &body).with(tables), "positions");
}
