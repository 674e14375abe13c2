//! Runs a row of a GPU: checks both sides' results, then times them in turn.

use std::time::{Duration, Instant};

use khal::Device;

use crate::Result;
use crate::data::Data;
use crate::peers::{Peer, cuda, glsl, torch, wgsl};
use crate::resources::Resources;
use crate::row::{Outcome, Row, Suite};
use crate::work::Work;

/// A GPU slows its clock while the host checks results, and needs a while to speed it up again.
const WARM_UP: Duration = Duration::from_millis(400);

/// Who solves the problem.
enum Solver {
    Khal,
    /// A GLSL twin, and whether it has `fast_math`.
    Glsl(glsl::Twin, bool),
    Wgsl,
    Native(&'static cuda::Source),
    Torch(&'static str),
}

struct Side {
    label: &'static str,
    device: Device,
    solver: Solver,
}

impl Side {
    /// Times one run. After a `lead_in` run the device is busy when its timer starts, so the
    /// host's delay in launching is not counted.
    fn time<W: Work>(&self, work: &mut W, lead_in: bool) -> Result<Duration> {
        let device = &self.device;
        device.synchronize()?;
        match self.solver {
            Solver::Native(source) => {
                return source.time(W::NAME, work.call(), device.info().index, lead_in);
            }
            Solver::Torch(backend) => return torch::time(backend, work.call(), lead_in),
            _ => {}
        }
        let mut run = || match self.solver {
            Solver::Glsl(twin, fast_math) => twin(device, work.call(), fast_math),
            Solver::Wgsl => wgsl::run(device, work),
            _ => work.run(device),
        };
        if lead_in {
            run()?;
        }
        let timer = device.start_timer()?;
        run()?;
        Ok(timer.stop()?)
    }

    fn check<W: Work>(&self, work: &mut W, data: &Data) -> Result<()> {
        let mut check = || {
            work.reset()?;
            self.time(work, false)?;
            if let Solver::Torch(_) = self.solver { Ok(()) } else { work.check(data) }
        };
        Ok(check().map_err(|error| format!("{}: {error}", self.label))?)
    }

    fn sample<W: Work>(&self, work: &mut W) -> Result<f64> {
        if W::MODIFIES_INPUT {
            work.reset()?;
        }
        let time = self.time(work, !W::MODIFIES_INPUT);
        Ok(time.map_err(|error| format!("{}, while timed: {error}", self.label))?.as_secs_f64())
    }
}

/// The row that compares our solution of `W` on `device` with that of `peer`.
pub fn row<W: Work>(device: &'static str, peer: Peer, goal: f64) -> Row {
    Row { suite: Suite::Tuned, bench: W::NAME.to_owned(), device, peer, goal, run: compare::<W> }
}

fn compare<W: Work>(row: &Row, resources: &mut Resources) -> Outcome {
    match sides(row, resources) {
        Ok((ours, peer)) => measure::<W>(&ours, peer.as_ref(), &resources.data)
            .unwrap_or_else(|error| Outcome::Failed(error.to_string())),
        Err(absent) => Outcome::NotRun(absent.to_string()),
    }
}

/// Our side and the peer's, or what this machine lacks for them.
fn sides(row: &Row, resources: &mut Resources) -> Result<(Side, Option<Side>)> {
    let ours = Side { label: "ours", device: resources.device(row.device)?, solver: Solver::Khal };
    let (device, solver) = match row.peer {
        Peer::None | Peer::Host(_) => return Ok((ours, None)),
        Peer::Cuda => (resources.device("cuda")?, Solver::Khal),
        Peer::Glsl { fast_math } => {
            (ours.device.clone(), Solver::Glsl(glsl::twin(&row.bench)?, fast_math))
        }
        Peer::Wgsl if !ours.device.info().features.iter().any(|it| it == "subgroups") => {
            return Err("the WGSL twins need a device with subgroups".into());
        }
        Peer::Wgsl => (ours.device.clone(), Solver::Wgsl),
        Peer::Torch(backend) => {
            resources.device("cuda")?;
            (ours.device.clone(), torch::start().map(|()| Solver::Torch(backend))?)
        }
        Peer::Native(source) => {
            (resources.device("cuda")?, Solver::Native(source.if_nvcc_exists()?))
        }
    };
    Ok((ours, Some(Side { label: "the peer", device, solver })))
}

fn measure<W: Work>(ours: &Side, peer: Option<&Side>, data: &Data) -> Result<Outcome> {
    let mut work = W::new(&ours.device, data)?;
    let Some(peer) = peer else {
        return ours.check(&mut work, data).map(|()| Outcome::Checked);
    };
    // On one device the two sides use the very same buffers.
    let apart = peer.device.info().backend != ours.device.info().backend;
    let mut peer_work = apart.then(|| W::new(&peer.device, data)).transpose()?;
    match (peer.check(peer_work.as_mut().unwrap_or(&mut work), data), ours.check(&mut work, data)) {
        (Err(first), Err(second)) => return Err(format!("{first}; then {second}").into()),
        (first, second) => first.and(second)?,
    }
    let mut round = || -> Result<(f64, f64)> {
        Ok((ours.sample(&mut work)?, peer.sample(peer_work.as_mut().unwrap_or(&mut work))?))
    };
    let start = Instant::now();
    while !data.quick && start.elapsed() < WARM_UP {
        round()?;
    }
    let (ours, peer) = (0..data.samples()).map(|_| round()).collect::<Result<_>>()?;
    Ok(Outcome::timed(ours, peer))
}
