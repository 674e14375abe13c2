//! Turns a recursion into a loop with an explicit stack, since a shader has no call stack.
//!
//! The functions of a cycle of calls are inlined into one *dispatcher*. Its state is the place where it goes
//! on: the start of a function, or the point after a call.
//!
//! ```text
//! fn sum(n) {                       loop { match state {
//!   if n == 0 { return 0 }            START => if n == 0 { result = 0; pop } else {
//!   f(n) + sum(n - 1)          =>       stack[top] = (AFTER, f(n)); check(++top < DEPTH); n -= 1 }
//! }                                   AFTER => { result += stack[top].1; pop } } }
//!
//!                                   pop: if top == 0 { return result }; state = stack[--top].0
//! ```
//!
//! Each call under way has a frame, with the values that are live across its own calls, and the locals that
//! those can reach. So each runs the instructions that it ran before, on the same values.

mod frames;
mod parameters;
mod sharing;

use self::frames::Frames;
pub use self::sharing::shared;
use crate::llvm::{Block, Builder, Function, IntPredicate, Linkage, Module, Opcode, Type, Value};
use crate::passes::{faults, inline, recursion};
use crate::{Error, Kernel, Result, Unsupported};

/// A variable of the dispatcher, which SROA later promotes.
#[derive(Clone, Copy)]
struct Variable(Value);

impl Variable {
    fn new(function: Function, ty: Type) -> Self {
        Self(Builder::before(function.entry().start()).alloca(ty))
    }

    fn get(self, b: &Builder) -> Value {
        b.load(self.0.allocated_type(), self.0, 1)
    }

    fn set(self, b: &Builder, value: Value) {
        b.store(value, self.0, 1);
    }
}

/// A function of the cycle, within the dispatcher.
struct Member {
    function: Function,
    /// A declaration that takes its place in the cycle's calls, since LLVM inlines no recursive function.
    stand_in: Function,
    /// There is none for a parameter that is the same in every call.
    parameters: Vec<Option<Variable>>,
    result: Option<Variable>,
}

/// A call within the cycle, which ends its block.
struct Site {
    call: Value,
    member: usize,
    resume: Block,
}

struct Dispatcher {
    function: Function,
    members: Vec<Member>,
    state: Variable,
    /// The index of the running call's frame.
    top: Variable,
    dispatch: Block,
    /// The empty blocks for the states after calls, and for returning.
    other_states: Block,
    pop: Block,
}

/// Lowers each recursion, from the outermost in, so that no stack lies in the frames of another. Each
/// dispatcher also takes in those that it calls of the functions that are named in `shared`.
pub fn lower(kernel: &mut Kernel<'_>, depth: u32, shared: &[String]) -> Result<()> {
    while let Some(&root) = recursion::called(kernel).first() {
        let is_own = |call: &Value| call.block().function() == kernel.entry();
        let calls = Vec::from_iter(root.calls().into_iter().filter(is_own));
        let mut cycle = recursion::component(root);
        if cycle.is_empty() {
            calls.into_iter().for_each(|call| call.add_call_attribute("alwaysinline"));
        } else {
            refuse_collectives(root, calls[0])?;
            let mut others = recursion::callees(root);
            others.retain(|it| shared.contains(&it.name()) && !cycle.contains(it));
            // Their calls do not count towards the depth.
            let frames = depth + others.len() as u32;
            cycle.extend(others);
            let dispatcher = Dispatcher::new(&kernel.module, &cycle)?;
            let function = dispatcher.function;
            let stack = dispatcher.finish(kernel, depth, frames);
            for call in calls {
                let arguments = [call.arguments(), vec![stack]].concat();
                call.replace_call(Builder::before(call).call(function, &arguments));
            }
        }
        inline::marked(&kernel.module)?;
        kernel.module.run("function(sroa)", None)?;
    }
    Ok(())
}

/// Lanes that are at one place in the dispatcher need not be in the same call.
fn refuse_collectives(root: Function, call: Value) -> Result<()> {
    let Some(collective) = collective(root) else { return Ok(()) };
    Err(Error::Unsupported(Unsupported {
        what: "a recursive function cannot have a barrier or a subgroup operation".to_owned(),
        hint: "write it as a loop".to_owned(),
        frames: [collective.frames(), call.frames()].concat(),
    }))
}

/// A barrier or a subgroup operation that a call of `root` can reach.
fn collective(root: Function) -> Option<Value> {
    let is_collective =
        |callee: Function| callee.is_declaration() && callee.has_attribute("convergent");
    let mut instructions =
        recursion::callees(root).into_iter().chain([root]).flat_map(Function::instructions);
    instructions.find(|call| call.callee().is_some_and(is_collective))
}

impl Dispatcher {
    /// A function with the parameters of the first of `cycle`, and then the address of the stack. It runs
    /// the member that its state names, whose calls still go to the stand-ins.
    fn new(module: &Module, cycle: &[Function]) -> Result<Self> {
        let (root, fixed) = (cycle[0], parameters::invariants(cycle));
        let types = root.parameters().into_iter().map(Value::ty).chain([Type::pointer(0)]);
        let signature = root.result_type().function(&Vec::from_iter(types));
        let function = module.declare("", signature, &["convergent"]);
        let [entry, dispatch, pop] = [(); 3].map(|()| function.append_block());
        let b = Builder::before(Builder::at_end(entry).branch(dispatch));
        let variable = |ty| Variable::new(function, ty);
        let [state, top] = [(); 2].map(|()| variable(Type::int(32)));
        [state, top].into_iter().for_each(|it| it.set(&b, Value::u32(0)));

        let member = |(&member, fixed): (&Function, &Vec<Option<usize>>)| {
            let (parameters, result) =
                (member.parameters().into_iter().zip(fixed), member.result_type());
            Member {
                function: member,
                stand_in: module.declare("", member.value_type(), &[]),
                parameters: parameters
                    .map(|(it, fixed)| fixed.is_none().then(|| variable(it.ty())))
                    .collect(),
                result: (result != Type::void()).then(|| variable(result)),
            }
        };
        let members: Vec<Member> = cycle.iter().zip(&fixed).map(member).collect();
        members[0].pass(&b, &function.parameters());
        for member in &members {
            let is_inner = |call: &Value| cycle.contains(&call.block().function());
            let calls = member.function.calls().into_iter().filter(is_inner);
            calls.for_each(|call| call.set_callee(member.stand_in));
        }

        b.go_to(dispatch);
        for (number, (member, fixed)) in members.iter().zip(&fixed).enumerate() {
            let (otherwise, start) = (b.block().new_after(), b.block().new_after());
            b.branch_if(
                b.compare_with(IntPredicate::Eq, state.get(&b), number as u128),
                start,
                otherwise,
            );
            b.go_to(start);
            let argument = |(variable, fixed): (&Option<Variable>, &Option<usize>)| match variable {
                Some(variable) => variable.get(&b),
                None => function.parameters()[fixed.expect("it has no variable")],
            };
            let call = b.call(
                member.function,
                &Vec::from_iter(member.parameters.iter().zip(fixed).map(argument)),
            );
            call.add_call_attribute("alwaysinline");
            forget(&b, &members);
            member.result.inspect(|result| result.set(&b, call));
            b.branch(pop);
            b.go_to(otherwise);
        }
        let other_states = b.block();
        [other_states, pop].into_iter().for_each(|block| _ = Builder::at_end(block).unreachable());
        module.run("always-inline", None)?;
        // These say what one call's accesses cannot alias, and several calls now share them.
        for instruction in function.instructions() {
            ["alias.scope", "noalias"]
                .into_iter()
                .for_each(|kind| instruction.set_mark(kind, false));
        }
        Ok(Self { function, members, state, top, dispatch, other_states, pop })
    }

    /// Ends a block at each call to a stand-in, and has the next read the result.
    fn cut(&self) -> Vec<Site> {
        let site = |call: Value| {
            let member = self.members.iter().position(|it| call.callee() == Some(it.stand_in))?;
            let resume = call.block();
            resume.split_before(call.next().expect("a call does not end a block"));
            let result = self.members[member].result;
            result
                .inspect(|result| call.replace_uses(result.get(&Builder::before(resume.start()))));
            Some((call, member))
        };
        // A later cut of the same block changes which block follows an earlier one.
        let calls = Vec::from_iter(self.function.instructions().into_iter().filter_map(site));
        let site = |(call, member): (Value, usize)| Site {
            call,
            member,
            resume: call.block().successors()[0],
        };
        calls.into_iter().map(site).collect()
    }

    /// Replaces the calls by pushes, and gives the stack, which is a local of the kernel.
    fn finish(self, kernel: &mut Kernel<'_>, depth: u32, count: u32) -> Value {
        let (sites, b) = (self.cut(), Builder::at_end(self.other_states));
        let variables =
            self.members.iter().flat_map(Member::variables).chain([self.state, self.top]);
        let own = Vec::from_iter(variables.map(|variable| variable.0));
        let frames = Frames::new(&kernel.module, self.function, self.top, &sites, &own);
        let message =
            format!("recursion is over {depth} calls deep; raise the kernel's `recursion_depth`");
        self.other_states.terminator().erase();
        for (site, number) in sites.iter().zip(self.members.len() as u32..) {
            let otherwise = b.block().new_after();
            b.branch_if(
                b.compare_with(IntPredicate::Eq, self.state.get(&b), number.into()),
                site.resume,
                otherwise,
            );
            b.go_to(otherwise);
            let too_deep = kernel.add_fault_site_at(site.call, &message);
            self.push(site, &frames, number, count, too_deep);
        }
        b.unreachable();

        let [exit, resume] = [(); 2].map(|()| self.function.append_block());
        self.pop.terminator().erase();
        b.go_to(self.pop);
        b.branch_if(b.compare_with(IntPredicate::Eq, self.top.get(&b), 0), exit, resume);
        b.go_to(exit);
        b.ret(self.members[0].result.map(|result| result.get(&b)));
        b.go_to(resume);
        self.top.set(&b, b.binary_with(Opcode::Sub, self.top.get(&b), 1));
        self.state.set(&b, b.load(Type::int(32), frames.at(&b, 0), 4));
        b.branch(self.dispatch);

        self.members.iter().for_each(|it| it.stand_in.replace_uses(it.function.value()));
        self.function.set_linkage(Linkage::Internal);
        self.function.add_attribute("alwaysinline");
        let stack = Type::int(8).array(frames.bytes * u64::from(count));
        let stack = Builder::before(kernel.entry().entry().start()).alloca(stack);
        stack.set_alignment(frames.align);
        stack
    }

    fn push(&self, site: &Site, frames: &Frames, number: u32, count: u32, too_deep: Value) {
        let (call, b) = (site.call, Builder::before(site.call));
        b.store(Value::u32(number), frames.at(&b, 0), 4);
        let next = b.binary_with(Opcode::Add, self.top.get(&b), 1);
        faults::check_before(
            call,
            b.compare_with(IntPredicate::Ult, next, count.into()),
            true,
            too_deep,
        );
        let b = Builder::before(call);
        self.top.set(&b, next);
        self.state.set(&b, Value::u32(site.member as u32));
        forget(&b, &self.members);
        self.members[site.member].pass(&b, &call.arguments());
        call.block().redirect(site.resume, self.dispatch);
        call.erase();
    }
}

impl Member {
    fn variables(&self) -> impl Iterator<Item = Variable> {
        self.parameters.iter().chain([&self.result]).flatten().copied()
    }

    fn pass(&self, b: &Builder, arguments: &[Value]) {
        for (variable, &argument) in self.parameters.iter().zip(arguments) {
            variable.inspect(|variable| variable.set(b, argument));
        }
    }
}

/// Ends the lives of all parameters and results, which would otherwise hold registers in every state.
fn forget(b: &Builder, members: &[Member]) {
    for variable in members.iter().flat_map(Member::variables) {
        variable.set(b, Value::undefined(variable.0.allocated_type()));
    }
}
