//! Programs shaped like real kernels: SIMD operations in nested branches and counted loops.
//!
//! A condition or a bound may be a constant, the same in all threads, the same in each SIMD group, or a thread's own.
//! The emulated form takes each of those another way.

use std::fmt::Write;

use super::statements::Statement;
use super::{Generator, State};

impl Generator {
    pub fn nested_body(&mut self) {
        self.statements.extend([Statement::Simd, Statement::Simd, Statement::Simd, Statement::Exchanges]);
        // Enough threadgroup memory that meetings must be thrifty with theirs.
        if self.random.below(3) == 0 {
            writeln!(self.items, "@ballast = internal addrspace(3) global [3000 x i32] undef, align 4").unwrap();
            let cell = value!(self, "getelementptr i32, ptr addrspace(3) @ballast, i32 %lid");
            effect!(self, "store i32 %id, ptr addrspace(3) {cell}, align 4");
        }
        self.nest(3, &[]);
        if !self.returns && self.random.below(2) == 0 {
            self.exchange();
            if self.random.below(2) == 0 {
                self.poll();
                self.nest(1, &[]);
                if !self.returns {
                    self.exchange();
                }
            }
            self.nest(1, &[]);
        }
    }

    /// A loop that looks as if it waited for another thread, so that the code around it goes in rounds.
    fn poll(&mut self) {
        let [head, end] = [self.name("poll"), self.name("end")];
        let flag = value!(self, "getelementptr i32, ptr addrspace(1) %arenas, i32 %id");
        effect!(self, "br label %{head}");
        self.start(&head);
        let seen = value!(self, "load volatile i32, ptr addrspace(1) {flag}, align 4");
        let waits = value!(self, "icmp eq i32 {seen}, 0");
        effect!(self, "br i1 {waits}, label %{head}, label %{end}");
        self.start(&end);
    }

    /// `counters` are those of the loops around it, and of some before it.
    fn nest(&mut self, depth: usize, counters: &[String]) {
        let mut counters = counters.to_vec();
        for _ in 0..1 + self.random.below(2) {
            self.statement();
            match self.random.below(8) {
                _ if depth == 0 => {}
                0..3 => self.arms(depth - 1, &counters),
                3..7 => counters.push(self.counted_loop(depth - 1, &counters)),
                _ => {
                    let [leave, stay, condition] = [self.name("leave"), self.name("stay"), self.test(&counters)];
                    effect!(self, "br i1 {condition}, label %{leave}, label %{stay}\n{leave}:");
                    effect!(self, "store i32 {}, ptr addrspace(1) %out.mine, align 4\n  ret void", self.number());
                    self.start(&stay);
                    self.returns = true;
                }
            }
            if !counters.is_empty() {
                let counter = counters[self.random.below(counters.len())].clone();
                self.mix(&counter);
            }
        }
    }

    /// A number below 4 that some or all threads agree on.
    fn small_number(&mut self, counters: &[String]) -> String {
        let source = match self.random.below(8) {
            0 | 1 if !counters.is_empty() => counters[self.random.below(counters.len())].clone(),
            0..4 => {
                let word = value!(self, "getelementptr i32, ptr addrspace(2) %k, i32 {}", self.random.below(16));
                value!(self, "load i32, ptr addrspace(2) {word}, align 4")
            }
            4 => value!(self, "lshr i32 %size, 2"),
            5 | 6 => value!(self, "lshr i32 %id, 5"),
            _ => self.number(),
        };
        let moved = value!(self, "add i32 {source}, {}", self.random.below(4));
        value!(self, "and i32 {moved}, 3")
    }

    fn test(&mut self, counters: &[String]) -> String {
        let number = self.small_number(counters);
        value!(self, "icmp {} i32 {number}, 1", self.random.pick(&["eq", "ne", "ugt"]))
    }

    fn here(&self) -> (String, State) {
        (self.block.clone(), self.state.clone())
    }

    fn join(&mut self, block: &str, sources: &[(String, State)]) {
        self.start(block);
        let merged = self.rename();
        self.text += &self.phis(merged, sources);
    }

    fn arms(&mut self, depth: usize, counters: &[String]) {
        let [yes, no, join, condition] = [self.name("yes"), self.name("no"), self.name("join"), self.test(counters)];
        effect!(self, "br i1 {condition}, label %{yes}, label %{no}");
        let (before, mut sources) = (self.state.clone(), Vec::new());
        for (arm, is_filled) in [(yes, true), (no, self.random.below(2) == 0)] {
            self.start(&arm);
            self.state = before.clone();
            if is_filled {
                self.nest(depth, counters);
            }
            effect!(self, "br label %{join}");
            sources.push(self.here());
        }
        self.join(&join, &sources);
    }

    /// A loop that tests at its top or at its bottom, and may break between. Gives its second counter, which strides.
    fn counted_loop(&mut self, depth: usize, outer: &[String]) -> String {
        let bound = if self.random.below(3) == 0 { "2".into() } else { self.small_number(outer) };
        let first = self.small_number(outer);
        let [head, end, round, next, stride, strode] =
            ["head", "end", "%round", "%next", "%stride", "%strode"].map(|prefix| self.name(prefix));
        let before = self.here();
        effect!(self, "br label %{head}");
        self.start(&head);
        let (at, merged) = (self.text.len(), self.rename());

        let mut exits = Vec::new();
        let mut leave_unless = |g: &mut Self, condition: String| {
            let stay = g.name("stay");
            effect!(g, "br i1 {condition}, label %{stay}, label %{end}");
            exits.push(g.here());
            g.start(&stay);
        };
        let tests_first = self.random.below(2) == 0;
        if tests_first {
            let condition = value!(self, "icmp ult i32 {round}, {bound}");
            leave_unless(self, condition);
        }
        let counters = [outer, &[round.clone(), stride.clone()]].concat();
        self.nest(depth, &counters);
        if self.random.below(4) == 0 {
            let condition = self.test(&counters);
            leave_unless(self, condition);
            self.statement();
        }
        effect!(self, "{next} = add i32 {round}, 1\n  {strode} = add i32 {stride}, 3");
        if tests_first {
            effect!(self, "br label %{head}");
        } else {
            let condition = value!(self, "icmp uge i32 {next}, {bound}");
            effect!(self, "br i1 {condition}, label %{end}, label %{head}");
            exits.push(self.here());
        }

        let (entry, latch) = (before.0.clone(), self.block.clone());
        let phis = format!(
            "  {round} = phi i32 [ 0, %{entry} ], [ {next}, %{latch} ]\n  \
             {stride} = phi i32 [ {first}, %{entry} ], [ {strode}, %{latch} ]\n{}",
            self.phis(merged, &[before, self.here()])
        );
        self.text.insert_str(at, &phis);
        self.join(&end, &exits);
        stride
    }

    /// Up to five SIMD operations of one kind in a row, of which most could share a meeting.
    pub fn exchanges(&mut self) -> String {
        let kind = self.random.below(5);
        let reduction = self.random.pick(&["sum", "min", "max", "prefix_inclusive_sum", "prefix_exclusive_sum"]);
        let other = self.random.pick(&["product.u", "and.u", "or.u", "min.s", "max.u", "prefix_exclusive_product.u"]);
        let mut total = self.number();
        for _ in 0..2 + self.random.below(4) {
            let source = if self.random.below(4) == 0 { total.clone() } else { self.number() };
            let x = value!(self, "or i32 {source}, {}", self.random.pick(&[1, 5, 77]));
            let distance = self.random.below(32);
            let result = match kind {
                0 | 1 => value!(self, "call i32 @air.simd_shuffle_xor.u.i32(i32 {x}, i16 {distance})"),
                2 => {
                    // Sums of such numbers are exact in any order, and the interpreter knows an extremum exactly.
                    let small = value!(self, "ashr i32 {x}, 24");
                    let float = value!(self, "sitofp i32 {small} to float");
                    let result = value!(self, "call float @air.simd_{reduction}.f32(float {float})");
                    value!(self, "fptosi float {result} to i32")
                }
                3 => value!(self, "call i32 @air.simd_{other}.i32(i32 {x})"),
                _ => {
                    let arguments = format!("i32 {x}, i32 {}, i16 {distance}, i16 32", self.number());
                    value!(self, "call i32 @air.simd_shuffle_and_fill_down.u.i32({arguments})")
                }
            };
            let scaled = value!(self, "mul i32 {total}, 33");
            total = value!(self, "add i32 {scaled}, {result}");
        }
        total
    }
}
