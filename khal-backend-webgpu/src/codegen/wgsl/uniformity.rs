//! WGSL's uniformity analysis, which browsers apply and naga does not: a barrier must not depend on anything that
//! can differ between lanes.
//!
//! It builds the specification's graph, with a node for each value and each point of control flow, and an edge
//! to all that it depends on. Here a variable is one node, where the specification has one for each assignment,
//! and every loop is taken to repeat. Both only add edges, so WGSL accepts whatever this does.
//!
//! WGSL takes any load from workgroup memory to vary. If a barrier depends on one, that becomes a
//! `workgroupUniformLoad`. It is a barrier itself, so its own place and index must be uniform; and then all lanes
//! read one element between the same two barriers, and without a race get one value.

use super::{Id, Kind, Statement};

/// Tells whether each barrier is uniform, once the loads that it depends on are.
pub fn satisfy(body: &mut [Statement], locals: usize) -> bool {
    let mut graph =
        Graph { edges: vec![Vec::new(); locals], varying: Vec::new(), required: Vec::new() };
    let start = graph.node([]);
    graph.block(body, start);
    let mut is_required = vec![false; graph.edges.len()];
    while let Some(node) = graph.required.pop() {
        if !std::mem::replace(&mut is_required[node], true) {
            graph.required.extend(&graph.edges[node]);
        }
    }
    make_loads_uniform(body, &is_required);
    !graph.varying.iter().any(|&node| is_required[node])
}

/// The first nodes are the locals, by their numbers.
struct Graph {
    edges: Vec<Vec<usize>>,
    varying: Vec<usize>,
    required: Vec<usize>,
}

/// The control flow at the end of some statements, and how else lanes can leave them.
#[derive(Clone, Copy)]
struct Flow {
    end: usize,
    breaks: bool,
    returns: bool,
}

impl Graph {
    fn node(&mut self, inputs: impl IntoIterator<Item = usize>) -> usize {
        self.edges.push(inputs.into_iter().collect());
        self.edges.len() - 1
    }

    fn define(&mut self, local: Id, operands: &[Id], control: usize) -> usize {
        let node = local.number().expect("only a local is defined");
        self.edges[node].extend(operands.iter().filter_map(|it| it.number()).chain([control]));
        node
    }

    fn block(&mut self, block: &[Statement], start: usize) -> Flow {
        let mut flow = Flow { end: start, breaks: false, returns: false };
        for statement in block {
            match statement {
                Statement::Let(value, expression) => {
                    let node = self.define(*value, &expression.operands, flow.end);
                    self.varying.extend(
                        matches!(expression.kind, Kind::Varying | Kind::Effect).then_some(node),
                    );
                }
                Statement::Assign(variable, value) => {
                    _ = self.define(*variable, &[*value], flow.end)
                }
                Statement::Do(expression) => {
                    self.required.extend((expression.kind == Kind::Barrier).then_some(flow.end));
                }
                Statement::If(condition, then, otherwise) => {
                    let inside = self.node(condition.number().into_iter().chain([flow.end]));
                    let arms = [then, otherwise].map(|arm| self.block(arm, inside));
                    // Lanes reconverge after an `if` that they cannot leave in any other way.
                    for arm in arms.iter().filter(|arm| arm.breaks || arm.returns) {
                        flow.end = self.node(arms.map(|arm| arm.end));
                        (flow.breaks, flow.returns) =
                            (flow.breaks || arm.breaks, flow.returns || arm.returns);
                    }
                }
                Statement::Loop(body) => {
                    let head = self.node([flow.end]);
                    let inside = self.block(body, head);
                    self.edges[head].push(inside.end);
                    if inside.returns {
                        (flow.end, flow.returns) = (head, true);
                    }
                }
                Statement::Break => flow.breaks = true,
                Statement::Return => flow.returns = true,
            }
        }
        flow
    }
}

fn make_loads_uniform(block: &mut [Statement], is_required: &[bool]) {
    for statement in block {
        match statement {
            Statement::Let(Id::Local(_, number), load)
                if load.kind == Kind::WorkgroupLoad && is_required[*number] =>
            {
                load.form = "workgroupUniformLoad(&$0[$1])".into();
            }
            Statement::If(_, then, otherwise) => {
                make_loads_uniform(then, is_required);
                make_loads_uniform(otherwise, is_required);
            }
            Statement::Loop(body) => make_loads_uniform(body, is_required),
            _ => {}
        }
    }
}
