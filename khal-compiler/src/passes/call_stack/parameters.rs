//! Finds the parameters that a recursion only passes on, such as a scene. They need no place in a frame.

use crate::llvm::Function;

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    NotCalledYet,
    /// The parameter of the first call with this index.
    Root(usize),
    Varies,
}

/// For each parameter of each function of `cycle`, the parameter of the first that it always equals.
pub fn invariants(cycle: &[Function]) -> Vec<Vec<Option<usize>>> {
    let unknown = |function: &Function| vec![Origin::NotCalledYet; function.parameters().len()];
    let mut origins: Vec<Vec<Origin>> = cycle.iter().map(unknown).collect();
    origins[0] = (0..origins[0].len()).map(Origin::Root).collect();
    loop {
        let before = origins.clone();
        for (callee, call) in cycle
            .iter()
            .enumerate()
            .flat_map(|(at, it)| it.calls().into_iter().map(move |call| (at, call)))
        {
            let Some(caller) = cycle.iter().position(|it| *it == call.block().function()) else {
                continue;
            };
            for (index, argument) in call.arguments().into_iter().enumerate() {
                let passed = cycle[caller].parameters().into_iter().position(|it| it == argument);
                let given = passed.map_or(Origin::Varies, |index| origins[caller][index]);
                let known = &mut origins[callee][index];
                *known = match (*known, given) {
                    (Origin::NotCalledYet, other) | (other, Origin::NotCalledYet) => other,
                    (a, b) if a == b => a,
                    _ => Origin::Varies,
                };
            }
        }
        if origins == before {
            let root = |origin| if let Origin::Root(index) = origin { Some(index) } else { None };
            return origins.into_iter().map(|all| all.into_iter().map(root).collect()).collect();
        }
    }
}
