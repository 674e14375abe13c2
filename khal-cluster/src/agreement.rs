//! Before any data moves, the ranks compare their calls on the host. Neither engine would notice that they differ:
//! it would hang, or write out of bounds.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use khal::{Error, Result};
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

use crate::job;

const HANDSHAKE: i32 = 1;

/// What a rank says in place of a call, once its work has returned.
const FAREWELL: &str = "has finished";

/// A call in words, which is equal on ranks that agree. Any that is longer is cut short, and ends in its hash.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
struct Summary([u8; 128]);

// SAFETY: it is only bytes.
unsafe impl Zeroable for Summary {}
// SAFETY: likewise.
unsafe impl Pod for Summary {}

impl Summary {
    fn new(text: &str) -> Self {
        let (mut summary, room) = (Self::zeroed(), size_of::<Self>());
        let hash = || {
            text.bytes()
                .fold(0u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
        };
        let text = match text.len() > room {
            true => format!("{}…{:016x}", &text[..text.floor_char_boundary(room - 19)], hash()),
            false => text.to_owned(),
        };
        summary.0[..text.len()].copy_from_slice(text.as_bytes());
        summary
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).trim_end_matches('\0').to_owned()
    }
}

/// Fails on every rank unless all make the same `call`, such as "calls `broadcast` on 4 of `u32`".
pub fn of_all(ranks: &SimpleCommunicator, call: &str) -> Result<()> {
    let mut all = vec![Summary::zeroed(); ranks.size() as usize];
    ranks.all_gather_into(&Summary::new(call).0[..], bytemuck::cast_slice_mut::<_, u8>(&mut all));
    let Some(other) = all.iter().position(|it| *it != all[0]) else { return Ok(()) };
    let why = format!(
        "the ranks differ: rank 0 {}, and rank {other} {}",
        all[0].text(),
        all[other].text()
    );
    if all.contains(&Summary::new(FAREWELL)) {
        job::end(ranks, why);
    }
    Err(Error::Invalid(why))
}

/// The lengths of what one call sends to one peer, and of what it receives from that.
#[derive(Default)]
pub struct Lengths {
    pub sent: Vec<usize>,
    pub received: Vec<usize>,
    /// Why this rank cannot make one of them. The peer must hear of it too, or it would go on waiting.
    pub refusal: Option<Error>,
}

/// Meets the next such call of each of the `peers`, and gives an error for each whose transfers do not mirror these.
pub fn of_pairs(
    ranks: &SimpleCommunicator,
    element: &str,
    peers: &BTreeMap<usize, Lengths>,
) -> BTreeMap<usize, Error> {
    let describe =
        |sent, received| format!("sends lengths {sent:?} and receives {received:?} of `{element}`");
    let own = Vec::from_iter(peers.iter().map(|(&peer, it)| match &it.refusal {
        Some(error) => (peer, format!("fails, since {error}")),
        None => (peer, describe(&it.sent, &it.received)),
    }));
    let mut errors = BTreeMap::new();
    swap(ranks, &own, |peer, own, theirs| {
        let why =
            || format!("the ranks differ: rank {} {own}, and rank {peer} {theirs}", ranks.rank());
        if theirs == FAREWELL {
            job::end(ranks, why());
        }
        let Lengths { sent, received, refusal } = &peers[&peer];
        if refusal.is_some() || theirs != describe(received, sent) {
            errors.insert(peer, Error::Invalid(why()));
        }
    });
    errors
}

/// Waits until every rank has finished. One that is waiting for this rank in any call hears of it, and ends the job.
pub fn leave(ranks: &SimpleCommunicator) -> Result<()> {
    let mut result = Ok(());
    mpi::request::scope(|scope| {
        let peers = (0..ranks.size()).map(|peer| ranks.process_at_rank(peer));
        let say = |peer: mpi::topology::Process<'_>| {
            peer.immediate_send_with_tag(scope, FAREWELL.as_bytes(), HANDSHAKE)
        };
        let sent = Vec::from_iter(peers.clone().map(say));
        result = of_all(ranks, FAREWELL);
        peers.for_each(|peer| _ = peer.receive_vec_with_tag::<u8>(HANDSHAKE));
        sent.into_iter().for_each(|request| _ = request.wait());
    });
    result
}

/// Sends each peer its text, and has `compare` see that beside the peer's own.
fn swap(
    ranks: &SimpleCommunicator,
    texts: &[(usize, String)],
    mut compare: impl FnMut(usize, &str, &str),
) {
    let process = |peer: usize| ranks.process_at_rank(peer as i32);
    mpi::request::scope(|scope| {
        let sent = texts.iter().map(|(peer, text)| {
            process(*peer).immediate_send_with_tag(scope, text.as_bytes(), HANDSHAKE)
        });
        let sent = Vec::from_iter(sent);
        for (peer, own) in texts {
            let (theirs, _) = process(*peer).receive_vec_with_tag(HANDSHAKE);
            compare(*peer, own, &String::from_utf8_lossy(&theirs));
        }
        sent.into_iter().for_each(|request| _ = request.wait());
    });
}

#[test]
fn long_calls_that_differ_at_their_ends_differ() {
    let call = |end: &str| Summary::new(&("é".repeat(100) + end));
    assert!(call("a") == call("a") && call("a") != call("b"));
    assert_eq!(Summary::new("calls").text(), "calls");
}
