//! Programs that repeat one pattern. In a pattern `#` is its number, and `+` the next one's.

/// Gives the program with this many repeats, as LLVM text.
pub type Shape = fn(usize) -> String;

pub const ALL: &[(&str, Shape)] = &[
    ("Blocks: conditionals in a row", |n| kernel(&blocks(n, DIAMOND), "")),
    ("Blocks: early returns", |n| kernel(&blocks(n, &leaving_to("end")), "")),
    ("Blocks: nested conditionals", |n| with_ladder(n, "rung+:\n{note}br label %rung#\n", "rung0")),
    ("Blocks: jumps into a chain", |n| with_ladder(n, "rung#:\n{note}br label %rung+\n", &format!("rung{}", n + 1))),
    ("Blocks: cases of a switch", switch),
    ("Blocks: loops in a row", |n| kernel(&blocks(n, LOOP), "")),
    ("Blocks: breaks from one loop", breaks),
    ("Blocks: conditional barriers", |n| kernel(&blocks(n, BARRIER), DECLARATIONS)),
    ("Instructions: 32-bit arithmetic", |n| straight(n, "%a# = mul i32 %x#, %id\n%x+ = xor i32 %a#, #\n", "")),
    ("Instructions: 64-bit arithmetic", |n| straight(n, WIDE, "")),
    ("Instructions: buffer accesses", |n| straight(n, &access("addrspace(1)", "%out"), "")),
    ("Instructions: threadgroup accesses", |n| straight(n / 2, &access("addrspace(3)", "@tile"), DECLARATIONS)),
    ("Instructions: a pointer that moves on", moving_pointer),
    ("Instructions: vectors", |n| straight(n, VECTOR, "")),
    ("Instructions: precise maths", |n| straight(n, MATHS, DECLARATIONS)),
    ("Instructions: SIMD sums", |n| straight(n, "%x+ = call i32 @air.simd_sum.u.i32(i32 %x#)\n", DECLARATIONS)),
    ("Instructions: phis that feed each other", rotating_phis),
    ("Instructions: a flag that circles loops", |n| {
        kernel(&format!("%k0 = add i32 0, 0\n{}", blocks(n, CIRCLING)), "")
    }),
    ("Allocas: in one block", |n| straight(n, &format!("%v# = alloca i32\n{THROUGH}"), "")),
    ("Allocas: each in its own conditional", |n| allocas(n, "i32", &blocks(n, UPDATE))),
    ("Allocas: all live to the end", long_lived),
    ("Allocas: indexed at run time", |n| allocas(n, "[4 x i32]", &(repeat(n, INDEXED) + &result(n)))),
    ("Allocas: holding pointers", |n| allocas(n, "[2 x ptr addrspace(1)]", &(repeat(n, HOLDING) + &result(n)))),
    ("Allocas: fields of one", fields),
    ("Allocas: pointers in one", pointers_in_array),
    ("Functions: called once each", |n| straight(n, "%x+ = call i32 @f#(i32 %x#)\n", &repeat(n, CALLEE))),
    ("Functions: calls of one with a variable", |n| straight(n, "%x+ = call i32 @f0(i32 %x#)\n", &repeat(1, CALLEE))),
    ("Functions: kernels in one file", kernels),
];

const DIAMOND: &str = "%c# = icmp ugt i32 %x#, #\nbr i1 %c#, label %then#, label %join#\n\
    then#:\n%y# = udiv i32 %x#, %id\nbr label %join#\n\
    join#:\n%x+ = phi i32 [%x#, %b#], [%y#, %then#]\nbr label %b+\n";
const LOOP: &str = "br label %loop#\nloop#:\n%i# = phi i32 [%x#, %b#], [%x+, %loop#]\n%x+ = udiv i32 %i#, %id\n\
    %c# = icmp ugt i32 %x+, #\nbr i1 %c#, label %loop#, label %b+\n";
const CIRCLING: &str = "br label %loop#\nloop#:\n%f# = phi i32 [%k#, %b#], [%k+, %join#]\n\
    %v# = load i32, ptr addrspace(1) %out\n%c# = icmp eq i32 %v#, %f#\nbr i1 %c#, label %then#, label %join#\n\
    then#:\nstore i32 %x#, ptr addrspace(1) %out\nbr label %join#\n\
    join#:\n%k+ = phi i32 [%f#, %loop#], [0, %then#]\n%x+ = add i32 %v#, %k+\nbr i1 %c#, label %loop#, label %b+\n";
const BARRIER: &str = "%x+ = mul i32 %x#, %id\n%c# = icmp ugt i32 %x#, #\nbr i1 %c#, label %then#, label %b+\n\
    then#:\ncall void @air.wg.barrier(i32 2, i32 1)\nbr label %b+\n";
const WIDE: &str = "%w# = zext i32 %x# to i64\n%p# = mul i64 %w#, 1234567890#\n%h# = lshr i64 %p#, 20\n\
    %x+ = trunc i64 %h# to i32\n";
const VECTOR: &str = "%v# = insertelement <4 x i32> <i32 1, i32 2, i32 3, i32 #>, i32 %x#, i32 1\n\
    %w# = mul <4 x i32> %v#, %v#\n%x+ = extractelement <4 x i32> %w#, i32 %id\n";
const MATHS: &str = "%f# = bitcast i32 %x# to float\n%e# = call float @air.exp.f32(float %f#)\n\
    %x+ = bitcast float %e# to i32\n";
const THROUGH: &str = "store i32 %x#, ptr %v#\n%l# = load i32, ptr %v#\n%x+ = mul i32 %l#, %id\n";
const UPDATE: &str = "store i32 %x#, ptr %v#\n%c# = icmp ugt i32 %x#, #\nbr i1 %c#, label %then#, label %join#\n\
    then#:\nstore i32 #, ptr %v#\nbr label %join#\njoin#:\n%x+ = load i32, ptr %v#\nbr label %b+\n";
const INDEXED: &str = "%p# = getelementptr i32, ptr %v#, i32 %id\nstore i32 %x#, ptr %p#\n%x+ = load i32, ptr %v#\n";
const HOLDING: &str = "%p# = getelementptr i64, ptr %v#, i32 %id\n\
    %q# = getelementptr i32, ptr addrspace(1) %out, i32 %x#\nstore ptr addrspace(1) %q#, ptr %p#\n\
    %r# = load ptr addrspace(1), ptr %v#\n%x+ = load i32, ptr addrspace(1) %r#\n";
const CALLEE: &str = "define i32 @f#(i32 %x) {\n%v = alloca i32\nstore i32 %x, ptr %v\n%c = icmp ugt i32 %x, 7\n\
    br i1 %c, label %then, label %join\nthen:\n%y = mul i32 %x, %x\nstore i32 %y, ptr %v\nbr label %join\n\
    join:\n%r = load i32, ptr %v\nret i32 %r\n}\n";

const DECLARATIONS: &str = "@tile = internal addrspace(3) global [4096 x i32] undef\n\
    declare void @air.wg.barrier(i32, i32)\ndeclare i32 @air.simd_sum.u.i32(i32)\ndeclare float @air.exp.f32(float)\n";
const TRIPLE: &str = "target triple = \"air64_v26-apple-macosx14.0.0\"\n";
const SIGNATURE: &str = "(ptr addrspace(1) %out, i32 %id)";
const ARGUMENTS: &str = "!{}, !{!{i32 0, !\"air.buffer\", !\"air.location_index\", i32 0, i32 1, !\"air.read_write\"}, \
    !{i32 1, !\"air.thread_position_in_grid\"}}";

fn repeat(count: usize, pattern: &str) -> String {
    (0..count).map(|number| pattern.replace('#', &number.to_string()).replace('+', &(number + 1).to_string())).collect()
}

/// `body` starts from `%x0`, and ends in a branch.
fn kernel(body: &str, rest: &str) -> String {
    format!(
        "{TRIPLE}define void @test{SIGNATURE} {{\nentry:\n%x0 = load i32, ptr addrspace(1) %out\n{body}end:\nret void\n}}\n\
         {rest}!air.kernel = !{{!0}}\n!0 = !{{ptr @test, {ARGUMENTS}}}\n"
    )
}

fn result(count: usize) -> String {
    format!("store i32 %x{count}, ptr addrspace(1) %out\nbr label %end\n")
}

fn straight(count: usize, pattern: &str, rest: &str) -> String {
    kernel(&(repeat(count, pattern) + &result(count)), rest)
}

/// The pattern starts in the block `b#`, and goes on to `b+`.
fn blocks(count: usize, pattern: &str) -> String {
    format!("br label %b0\n{}b{count}:\n{}", repeat(count, &format!("b#:\n{pattern}")), result(count))
}

fn leaving_to(label: &str) -> String {
    format!("%x+ = mul i32 %x#, %id\n%c# = icmp eq i32 %x+, #\nbr i1 %c#, label %{label}, label %b+\n")
}

/// Each of a row of blocks may leave for its own rung, and each rung changes a variable and leads to another.
fn with_ladder(count: usize, rung: &str, last: &str) -> String {
    let rungs = repeat(
        count + 1,
        &rung.replace("{note}", "%old# = load i32, ptr %v\n%new# = xor i32 %old#, #\nstore i32 %new#, ptr %v\n"),
    );
    let row = blocks(count, &leaving_to("rung#")).replace("label %end", &format!("label %rung{count}"));
    let end = "%last = load i32, ptr %v\nstore i32 %last, ptr addrspace(1) %out\nbr label %end\n";
    kernel(&format!("%v = alloca i32\nstore i32 %id, ptr %v\n{row}{rungs}{last}:\n{end}"), "")
}

fn switch(count: usize) -> String {
    let cases = repeat(count, "i32 #, label %case#\n");
    let arms = repeat(count, "case#:\n%y# = mul i32 %id, #\nbr label %join\n");
    let phi = format!("%x1 = phi i32 {}[0, %entry]", repeat(count, "[%y#, %case#], "));
    kernel(&format!("switch i32 %x0, label %join [\n{cases}]\n{arms}join:\n{phi}\n{}", result(1)), "")
}

fn breaks(count: usize) -> String {
    let body = format!("%y# = load i32, ptr addrspace(1) %out\n{}", leaving_to("after").replace("%x#", "%y#"));
    let row = blocks(count, &body).replace("label %end", "label %b0");
    kernel(&format!("{row}after:\n{}", result(0)), "")
}

fn access(space: &str, base: &str) -> String {
    format!(
        "%i# = add i32 %id, #\n%p# = getelementptr i32, ptr {space} {base}, i32 %i#\n%l# = load i32, ptr {space} %p#\n\
         %x+ = xor i32 %x#, %l#\nstore i32 %x+, ptr {space} %p#\n"
    )
}

fn moving_pointer(count: usize) -> String {
    let step = "%p+ = getelementptr i32, ptr addrspace(1) %p#, i32 %x#\n%x+ = load i32, ptr addrspace(1) %p+\n";
    let start = "%p0 = getelementptr i32, ptr addrspace(1) %out, i32 %id\n";
    kernel(&format!("{start}{}{}", repeat(count, step), result(count)), "")
}

fn rotating_phis(count: usize) -> String {
    let phis = repeat(count, "%p# = phi ptr addrspace(1) [null, %entry], [%p+, %loop]\n");
    let last =
        format!("%x1 = load i32, ptr addrspace(1) %p0\n%p{count} = getelementptr i32, ptr addrspace(1) %out, i32 %x1");
    let again = "%c = icmp ugt i32 %x1, %id\nbr i1 %c, label %loop, label %after";
    kernel(&format!("br label %loop\nloop:\n{phis}{last}\n{again}\nafter:\n{}", result(1)), "")
}

fn allocas(count: usize, ty: &str, body: &str) -> String {
    kernel(&(repeat(count, &format!("%v# = alloca {ty}\n")) + body), "")
}

fn long_lived(count: usize) -> String {
    let sum = repeat(count, "%l# = load i32, ptr %v#\n%s+ = add i32 %s#, %l#\n");
    let last = format!("%s0 = add i32 %id, 1\n{sum}store i32 %s{count},");
    allocas(count, "i32", &blocks(count, UPDATE).replace(&format!("store i32 %x{count},"), &last))
}

/// It has half as many as the other shapes, since tracing 12,000 takes the function's whole budget.
fn pointers_in_array(count: usize) -> String {
    let count = count / 2;
    let each = "%p# = getelementptr i64, ptr %all, i32 #\n%q# = getelementptr i32, ptr addrspace(1) %out, i32 %x#\n\
        store ptr addrspace(1) %q#, ptr %p#\n%i# = getelementptr i64, ptr %all, i32 %x#\n\
        %r# = load ptr addrspace(1), ptr %i#\n%x+ = load i32, ptr addrspace(1) %r#\n";
    kernel(&format!("%all = alloca [{count} x i64]\n{}{}", repeat(count, each), result(count)), "")
}

fn fields(count: usize) -> String {
    let field = format!("%v# = getelementptr i32, ptr %all, i32 #\n{THROUGH}");
    kernel(&format!("%all = alloca [{count} x i32]\n{}{}", repeat(count, &field), result(count)), "")
}

fn kernels(count: usize) -> String {
    let body = "store i32 #, ptr addrspace(1) %out\nret void";
    let each = format!("define void @k#{SIGNATURE} {{\n{body}\n}}\n!# = !{{ptr @k#, {ARGUMENTS}}}\n");
    format!("{TRIPLE}{}!air.kernel = !{{{}}}\n", repeat(count, &each), repeat(count, "!#,").trim_end_matches(','))
}
