//! Random kernels that end and stay in bounds. Those of [`Kind::Independent`] do not race.
//!
//! A few variables flow through random control-flow graphs by way of phis. Each pointer variable
//! always points to eight aligned bytes that belong to the thread. Each program uses only some of
//! the kinds of statement, which keeps it small and lets each kind meet every other.

use std::fmt::Write;

use m2v_core::ConstantValue;
use m2v_tests::{Kernel, Launch, Random};

use statements::{Statement, TYPES};

const MAX_THREADS: usize = 128;
/// The bytes that a thread owns in each buffer and variable.
const WINDOW: usize = 16;

const SIGNATURE: &str = "device uint4* out, device uint4* a, device uint4* b, device uchar* bytes, device uint* count, \
    constant uint4* k, device uint* arenas, threadgroup uint4* t, uint id [[thread_position_in_grid]], \
    uint lid [[thread_index_in_threadgroup]], uint size [[threads_per_threadgroup]]";

/// For each address space, the two roots that its pointer variable moves between.
const ROOTS: [[&str; 2]; 4] = [["%p", "%q"], ["%a", "%b"], ["%k", "@table"], ["%t", "@tile"]];
const CONSTANT: usize = 2;
const THREADGROUP: usize = 3;

/// The present value of each variable.
#[derive(Clone)]
struct State {
    numbers: [String; 3],
    /// How many more back edges the thread may take.
    fuel: String,
    /// By address space.
    pointers: [String; 4],
}

struct Generator {
    random: Random,
    text: String,
    items: String,
    names: usize,
    block: String,
    state: State,
    statements: Vec<Statement>,
    spaces: Vec<usize>,
    /// Whether a thread may return from the middle of a graph.
    returns: bool,
    /// The address spaces in which each SIMD group has an arena.
    arenas: Vec<usize>,
}

fn pointer_type(space: usize) -> String {
    if space == 0 { "ptr".into() } else { format!("ptr addrspace({space})") }
}

/// Appends an instruction and gives the name of its result.
macro_rules! value {
    ($g:ident, $($text:tt)*) => {{
        let instruction = format!($($text)*);
        let name = $g.name("%v");
        writeln!($g.text, "  {name} = {instruction}").unwrap();
        name
    }};
}

macro_rules! effect {
    ($g:ident, $($text:tt)*) => {{
        let instruction = format!($($text)*);
        writeln!($g.text, "  {instruction}").unwrap();
    }};
}

mod lockstep;
mod nests;
mod statements;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Threads keep to their own memory, but for exchanges at points that all of them reach.
    Independent,
    Lockstep,
    /// As independent, with many SIMD operations in structured control flow.
    Nested,
}

pub fn program(kind: Kind, seed: u64) -> (Kernel, Launch) {
    use Statement::*;
    let mut random = Random::new(seed);
    let all =
        [Float, Vector, Load, Load, Store, Store, MovePointer, MovePointer, StagePointer, Copy, Neighbours, Atomic];
    let mut statements: Vec<Statement> = all.into_iter().filter(|_| random.below(3) == 0).chain([Arithmetic]).collect();
    if random.below(5) < 2 {
        statements.extend([Simd; 2]);
    }
    let first = random.pick(&[0, 1, THREADGROUP]);
    let spaces = (0..4).filter(|&space| space == first || random.below(4) == 0).collect();
    let state = State { numbers: Default::default(), fuel: String::new(), pointers: Default::default() };
    let mut g = Generator {
        random,
        text: String::new(),
        items: String::new(),
        names: 0,
        block: "entry".into(),
        state,
        statements,
        spaces,
        returns: false,
        arenas: Vec::new(),
    };

    let threadgroup = g.random.pick(&[32, 32, 64, 64, 40, 8]);
    let threads = g.random.pick(&[threadgroup, 2 * threadgroup, 2 * threadgroup - 4]);
    g.prologue();
    match kind {
        Kind::Independent => g.independent_body(),
        Kind::Lockstep => g.lockstep_body(threadgroup),
        Kind::Nested => g.nested_body(),
    }
    g.epilogue();

    let mut launch = Launch::line(threads, threadgroup).threadgroup_length(0, threadgroup * WINDOW as u32);
    for buffer in 0..6 {
        launch = launch.buffer(buffer, &g.random.many(MAX_THREADS * WINDOW / 8, Random::bits));
    }
    let setting = ConstantValue::Integer((g.random.bits() as u32).into());
    launch = launch.buffer(6, &g.random.many(4 * lockstep::ARENA_BYTES / 8, Random::bits));
    (Kernel::new(SIGNATURE, g.text).with(g.items).constant("uint setting"), launch.constant(0, setting))
}

impl Generator {
    fn independent_body(&mut self) {
        match self.random.below(8) {
            0 => self.uniform_loop(),
            1 => self.helper(),
            2 => {
                self.graph(3);
                self.exchange();
                self.graph(3);
            }
            3 => {
                self.returns = true;
                self.graph(8);
            }
            4 => self.graph(20),
            _ => self.graph(8),
        }
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn start(&mut self, block: &str) {
        writeln!(self.text, "{block}:").unwrap();
        self.block = block.into();
    }

    /// Whether it matters which lanes run together.
    fn lanes_meet(&self) -> bool {
        self.statements.contains(&Statement::Simd) || self.statements.contains(&Statement::Shared)
    }

    fn number(&mut self) -> String {
        self.state.numbers[self.random.below(3)].clone()
    }

    /// Stirs a result into a variable, so that it reaches the output.
    fn mix(&mut self, result: &str) {
        let n = self.random.below(3);
        let scaled = value!(self, "mul i32 {}, {}", self.state.numbers[n], self.random.pick(&[3, 5, 33, 1103515245]));
        self.state.numbers[n] = value!(self, "{} i32 {scaled}, {result}", self.random.pick(&["add", "xor", "sub"]));
    }

    /// The name of the thread's window in a root.
    fn window(space: usize, root: usize) -> String {
        format!("%{}.mine", &ROOTS[space][root][1..])
    }

    fn prologue(&mut self) {
        let table = self.random.many(4, |random| format!("i32 {}", random.bits() as i32)).join(", ");
        writeln!(self.items, "@table = internal addrspace(2) constant [4 x i32] [{table}], align 16").unwrap();
        writeln!(self.items, "@tile = internal addrspace(3) global [64 x <4 x i32>] undef, align 16").unwrap();
        effect!(
            self,
            "%p = alloca [4 x i32], align 16\n  %q = alloca [16 x i8], align 16\n  %stage = alloca [4 x i64], align 8"
        );
        effect!(self, "%out.mine = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id");
        let seed = value!(self, "load <4 x i32>, ptr addrspace(1) %out.mine, align 16");
        for n in 0..3 {
            self.state.numbers[n] = value!(self, "extractelement <4 x i32> {seed}, i32 {n}");
        }
        self.state.fuel = self.random.range(2..7).to_string();
        for space in self.spaces.clone() {
            let ty = pointer_type(space);
            for (root, name) in ROOTS[space].into_iter().enumerate() {
                let index = if name == "@table" { "0" } else { ["0", "%id", "%id", "%lid"][space] };
                effect!(self, "{} = getelementptr <4 x i32>, {ty} {name}, i32 {index}", Self::window(space, root));
                if space == 0 || space == THREADGROUP {
                    effect!(self, "store <4 x i32> {seed}, {ty} {}, align 16", Self::window(space, root));
                }
            }
            self.state.pointers[space] = Self::window(space, self.random.below(2));
        }
    }

    fn epilogue(&mut self) {
        let mut result = "zeroinitializer".to_owned();
        for (n, number) in self.state.numbers.clone().iter().chain([&self.state.fuel.clone()]).enumerate() {
            result = value!(self, "insertelement <4 x i32> {result}, i32 {number}, i32 {n}");
        }
        for space in self.spaces.clone().into_iter().filter(|&space| space == 0 || space == THREADGROUP) {
            for (root, op) in ["add", "xor"].into_iter().enumerate() {
                let left =
                    value!(self, "load <4 x i32>, {} {}, align 16", pointer_type(space), Self::window(space, root));
                result = value!(self, "{op} <4 x i32> {result}, {left}");
            }
        }
        effect!(self, "store <4 x i32> {result}, ptr addrspace(1) %out.mine, align 16\n  ret void");
    }

    /// The variables in use, with their types.
    fn variables<'a>(&self, state: &'a mut State) -> Vec<(String, &'a mut String)> {
        let numbers = state.numbers.iter_mut().chain([&mut state.fuel]).map(|name| ("i32".to_owned(), name));
        let pointers = state.pointers.iter_mut().enumerate().filter(|(space, _)| self.spaces.contains(space));
        numbers.chain(pointers.map(|(space, name)| (pointer_type(space), name))).collect()
    }

    /// Gives every variable a new name, and returns that state.
    fn rename(&mut self) -> State {
        let mut state = self.state.clone();
        for (_, name) in self.variables(&mut state) {
            *name = self.name("%s");
        }
        self.state = state.clone();
        state
    }

    fn phis(&self, mut merged: State, sources: &[(String, State)]) -> String {
        let mut lines: Vec<String> =
            self.variables(&mut merged).into_iter().map(|(ty, name)| format!("  {name} = phi {ty}")).collect();
        for (n, (block, state)) in sources.iter().enumerate() {
            for (line, (_, name)) in lines.iter_mut().zip(self.variables(&mut state.clone())) {
                write!(line, "{} [ {name}, %{block} ]", if n == 0 { "" } else { "," }).unwrap();
            }
        }
        lines.join("\n") + "\n"
    }

    /// The successors of each block. Block 0 is the present one, and the last has none.
    fn edges(&mut self, last: usize) -> Vec<Vec<usize>> {
        let mut edges = vec![Vec::new(); last + 1];
        for block in 1..=last {
            edges[block - 1 - self.random.below(block.min(2))].push(block);
        }
        let mut dominators = vec![1; last + 1];
        dominators[1..].fill(u32::MAX);
        for block in 0..last {
            dominators[block] |= 1 << block;
            while edges[block].is_empty() || edges[block].len() < 4 && self.random.below(2 + edges[block].len()) == 0 {
                edges[block].push(block + 1 + self.random.below(last - block));
            }
            for &target in &edges[block] {
                dominators[target] &= dominators[block];
            }
        }
        // Which lanes are together in an irreducible loop is not defined.
        let reducible = self.lanes_meet() || self.random.below(2) == 0;
        for block in 1..last {
            let target = 1 + self.random.below(block);
            if self.random.below(2) == 0 && (!reducible || dominators[block] >> target & 1 == 1) {
                edges[block].push(target);
            }
        }
        edges
    }

    /// A random graph of up to `size` blocks, besides its entry and exit.
    fn graph(&mut self, size: usize) {
        let last = 2 + self.random.below(size);
        let edges = self.edges(last);
        let labels: Vec<String> = (0..=last).map(|_| self.name("b")).collect();
        let (mut sources, mut merges) = (vec![Vec::<(String, State)>::new(); last + 1], Vec::new());
        for (block, targets) in edges.iter().enumerate() {
            if block > 0 {
                self.start(&labels[block]);
                match edges.iter().flatten().filter(|&&target| target == block).count() {
                    1 => self.state = sources[block][0].1.clone(),
                    _ => merges.push((block, self.text.len(), self.rename())),
                }
            }
            for _ in 0..self.random.below(3) {
                self.statement();
            }
            if self.returns && self.random.below(4) == 0 {
                let [leave, stay, condition] = [self.name("leave"), self.name("stay"), self.condition()];
                effect!(self, "br i1 {condition}, label %{leave}, label %{stay}\n{leave}:");
                self.early_return();
                self.start(&stay);
            }
            if block < last {
                self.branch(targets.iter().map(|&target| &*labels[target]).collect(), targets.last() <= Some(&block));
                targets.iter().for_each(|&target| sources[target].push((self.block.clone(), self.state.clone())));
            }
        }
        for (block, at, state) in merges.into_iter().rev() {
            self.text.insert_str(at, &self.phis(state, &sources[block]));
        }
    }

    /// The rest of a block that ends the thread.
    fn early_return(&mut self) {
        let state = self.state.clone();
        self.statement();
        effect!(self, "store i32 {}, ptr addrspace(1) %out.mine, align 4\n  ret void", self.number());
        self.state = state;
    }

    /// A number below `limit`, which is the same in all threads now and then.
    fn choice(&mut self, limit: usize) -> String {
        let source = if self.random.below(6) == 0 {
            // Folding a constant can take a block out of a loop, which changes the lanes that meet there.
            let constant = if self.lanes_meet() { "%k" } else { "@setting" };
            value!(self, "load i32, ptr addrspace(2) {}, align 4", self.random.pick(&["%k", constant]))
        } else {
            self.number()
        };
        let shifted = value!(self, "lshr i32 {source}, {}", self.random.below(24));
        value!(self, "urem i32 {shifted}, {limit}")
    }

    fn condition(&mut self) -> String {
        let limit = self.random.pick(&[2, 2, 4]);
        let choice = self.choice(limit);
        value!(self, "icmp {} i32 {choice}, 0", self.random.pick(&["eq", "ne"]))
    }

    /// If it `loops`, the last target is behind, and is taken only while there is fuel.
    fn branch(&mut self, targets: Vec<&str>, loops: bool) {
        if let [only] = targets[..] {
            return effect!(self, "br label %{only}");
        }
        let mut choice = self.choice(targets.len() + 2 * usize::from(loops));
        if loops {
            let fuelled = value!(self, "icmp sgt i32 {}, 0", self.state.fuel);
            self.state.fuel = value!(self, "sub i32 {}, 1", self.state.fuel);
            choice = value!(self, "select i1 {fuelled}, i32 {choice}, i32 0");
        }
        if let [first, second] = targets[..] {
            let condition = value!(self, "icmp eq i32 {choice}, 0");
            return effect!(self, "br i1 {condition}, label %{first}, label %{second}");
        }
        let (default, cases) = targets.split_last().unwrap();
        let cases: Vec<String> =
            cases.iter().enumerate().map(|(n, label)| format!("i32 {n}, label %{label}")).collect();
        effect!(self, "switch i32 {choice}, label %{default} [ {} ]", cases.join(" "));
    }

    /// A graph inside a loop that all threads leave together, with barriers.
    fn uniform_loop(&mut self) {
        let (head, end, before) = (self.name("head"), self.name("end"), (self.block.clone(), self.state.clone()));
        effect!(self, "br label %{head}");
        self.start(&head);
        let (at, merged) = (self.text.len(), self.rename());
        self.graph(4);
        self.exchange();
        effect!(
            self,
            "%next = add i32 %round, 1\n  %more = icmp ult i32 %next, 3\n  br i1 %more, label %{head}, label %{end}"
        );
        let counter = format!("  %round = phi i32 [ 0, %{} ], [ %next, %{} ]\n", before.0, self.block);
        self.text.insert_str(at, &(counter + &self.phis(merged, &[before, (self.block.clone(), self.state.clone())])));
        self.start(&end);
    }

    /// A graph in a function of its own, called twice.
    fn helper(&mut self) {
        let mut fixed =
            ["i32 %id", "ptr addrspace(1) %bytes", "ptr addrspace(1) %count", "ptr addrspace(2) %k", "ptr %stage"]
                .map(String::from)
                .to_vec();
        fixed.extend(
            self.spaces
                .iter()
                .flat_map(|&space| [0, 1].map(|root| format!("{} {}", pointer_type(space), Self::window(space, root)))),
        );
        fixed.extend(self.arena_arguments());
        let list = |g: &Self| {
            let mut state = g.state.clone();
            let variables = g.variables(&mut state).into_iter().map(|(ty, name)| format!("{ty} {name}"));
            fixed.iter().cloned().chain(variables).collect::<Vec<_>>().join(", ")
        };
        let caller = (std::mem::take(&mut self.text), self.block.clone(), self.state.clone());
        self.rename();
        effect!(self, "define internal i32 @helper({}) {{", list(self));
        self.start("entry");
        self.graph(4);
        effect!(self, "ret i32 {}\n}}", self.number());
        self.items += &self.text;
        (self.text, self.block, self.state) = caller;
        for _ in 0..2 {
            let result = value!(self, "call i32 @helper({})", list(self));
            self.mix(&result);
        }
    }

    /// Neighbours swap values through threadgroup memory, between barriers or in lockstep.
    fn exchange(&mut self) {
        let (name, (ty, size, _)) = (self.name("@swap"), TYPES[self.random.below(3)]);
        writeln!(self.items, "{name} = internal addrspace(3) global [64 x {ty}] undef, align 4").unwrap();
        let lockstep = self.statements.contains(&Statement::Simd) && self.random.below(2) == 0;
        let barrier = if lockstep { "" } else { "call void @air.wg.barrier(i32 2, i32 1)" };
        let (number, other) = (self.number(), value!(self, "xor i32 %lid, {}", 1 + self.random.below(3)));
        let [mine, theirs] =
            ["%lid", &other].map(|index| value!(self, "getelementptr {ty}, ptr addrspace(3) {name}, i32 {index}"));
        let sent = self.resize(&number, 32, size * 8);
        effect!(self, "store {ty} {sent}, ptr addrspace(3) {mine}, align {size}\n  {barrier}");
        let received = value!(self, "load {ty}, ptr addrspace(3) {theirs}, align {size}");
        effect!(self, "{barrier}");
        let received = self.resize(&received, size * 8, 32);
        self.mix(&received);
    }
}
