//! Lets phis share their variables, so that a value which passes through many of them unchanged is not copied.
//!
//! ```text
//! head:  %x = phi [0, %entry], [%y, %latch]           head:  let x = v
//! one:   br label %latch                        =>    one:
//! two:   br label %latch                              two:   v = 7
//! latch: %y = phi [%x, %one], [7, %two]               latch: let y = v
//! ```
//!
//! A state machine would otherwise copy each of its values in each of its states, which is nine tenths of a scan's text.
//!
//! A block reads its phis' variables as soon as it starts, so phis of different blocks can always share one. A copy is
//! left out only where the variable holds the incoming phi on every path.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use khal_compiler::llvm::Value;

use super::state::Emitter;
use crate::codegen::wgsl::Id;

/// Phis that share their variables, by the numbers of their blocks.
type Web = HashMap<usize, Value>;

impl Emitter<'_> {
    pub fn share_phi_variables(&mut self) {
        for web in self.webs() {
            let variables = self.phi_variables(web[web.keys().min().expect("it is not empty")]);
            let held = self.phis_held(&web);
            for &phi in web.values() {
                self.phis.insert(phi, variables.clone());
                for (value, from) in phi.incoming() {
                    let from = self.graph.number(from).filter(|&from| held[from] == Some(value));
                    self.needless_copies.extend(from.map(|from| (phi, from)));
                }
            }
        }
    }

    /// Gives `phi` its value for the edge from the block of this number.
    pub fn set_phi(&mut self, phi: Value, from: usize) {
        if self.needless_copies.contains(&(phi, from)) {
            return;
        }
        let incoming = phi.incoming().into_iter().find(|it| it.1 == self.graph.blocks[from]);
        let scalars =
            self.get_operand_of(incoming.expect("a phi has a value for each edge").0, phi);
        let variables: Vec<Id> = self.phi_variables(phi);
        variables.into_iter().zip(scalars).for_each(|(variable, it)| self.code.set(variable, it));
    }

    /// Joins phis with the phis that they take, those with the most edges first.
    fn webs(&self) -> Vec<Web> {
        let blocks = self.graph.blocks.iter().enumerate();
        let phis = blocks
            .flat_map(|(number, block)| block.phis().into_iter().map(move |phi| (number, phi)));
        let phis = Vec::from_iter(phis);
        let mut webs = Vec::from_iter(phis.iter().map(|&it| Web::from([it])));
        let mut web_of: HashMap<Value, usize> =
            phis.iter().zip(0..).map(|(it, web)| (it.1, web)).collect();

        let mut edges = HashMap::<[usize; 2], usize>::new();
        for (own, &(_, phi)) in phis.iter().enumerate() {
            let others = phi.incoming().into_iter().filter_map(|(value, _)| web_of.get(&value));
            others.for_each(|&other| *edges.entry([own, other]).or_default() += 1);
        }
        let mut edges = Vec::from_iter(edges);
        edges.sort_by_key(|&(pair, count)| (Reverse(count), pair));
        for (pair, _) in edges {
            let [first, second] = pair.map(|index| phis[index].1);
            let mut both = [web_of[&first], web_of[&second]];
            both.sort_by_key(|&web| webs[web].len());
            let [small, large] = both;
            let are_apart = webs[small].keys().all(|block| !webs[large].contains_key(block));
            if are_apart && self.only_memory(first) == self.only_memory(second) {
                for (block, phi) in std::mem::take(&mut webs[small]) {
                    web_of.insert(phi, large);
                    webs[large].insert(block, phi);
                }
            }
        }
        webs.retain(|web| web.len() > 1);
        webs
    }

    /// For each block, the phi that the variables of `web` hold at its end, if that is the same on every path.
    fn phis_held(&self, web: &Web) -> Vec<Option<Value>> {
        let count = self.graph.blocks.len();
        let (mut held, mut reached) = (vec![None; count], HashSet::new());
        let mut todo = Vec::from_iter(web.iter().map(|(&block, &phi)| (block, Some(phi))));
        todo.push((0, None));
        while let Some((block, arriving)) = todo.pop() {
            let is_first = reached.insert(block);
            let met = arriving.filter(|_| is_first || held[block] == arriving);
            let value = web.get(&block).copied().or(met);
            if is_first || held[block] != value {
                held[block] = value;
                let successors = self.graph.successors[block].iter().filter(|&&next| next < count);
                todo.extend(successors.map(|&next| (next, value)));
            }
        }
        held
    }
}
