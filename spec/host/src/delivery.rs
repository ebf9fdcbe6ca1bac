//! What an [`Effect`] does once it is released.

use loopcheck_script::{JsResult, Site, Value, Vm};

use crate::effect::{Effect, Mail, Recipient};
use crate::ports::{Letter, Mailbox, PortId};
use crate::work::Steps;
use crate::world::lengths;
use crate::{Host, LoopId, host_of, record};

pub(crate) fn release(vm: &mut Vm, effect: Effect) -> JsResult<()> {
    match effect {
        Effect::Print(line) => record::print(vm, line),
        Effect::Post(port, letter) => deposit(vm, port, letter)?,
        Effect::Disentangle(port) => disentangle(vm, port)?,
        Effect::Send(mail) | Effect::Along(mail) => {
            let Host { turn, world, shares_loop, .. } = host_of(vm);
            turn.queued_before_mail.extend(shares_loop.then(|| (turn.mail.len(), lengths(world))));
            turn.mail.push(mail)
        }
        Effect::Own(steps) => take_at_once(vm, &steps)?,
        Effect::Wait(_) => {}
    }
    Ok(())
}

pub(crate) fn take_at_once(vm: &mut Vm, steps: &Steps) -> JsResult<()> {
    let before = std::mem::replace(&mut host_of(vm).turn.threads.acts_at_once, true);
    let result = steps.take(vm);
    host_of(vm).turn.threads.acts_at_once = before;
    result
}

pub(crate) fn mailbox(vm: &mut Vm, port: PortId) -> Option<&mut Mailbox> {
    host_of(vm).channel(port).mailbox(port)
}

/// What posting does.
pub fn deposit(vm: &mut Vm, port: PortId, letter: Letter) -> JsResult<()> {
    /// Each letter is copied and hashed with every state.
    const LETTER_WORK: u64 = 200;
    let (own, at, is_remote) = (host_of(vm).id, letter.at, letter.is_remote);
    let Some(mailbox) = mailbox(vm, port).filter(|mailbox| !mailbox.is_closed) else {
        return (host_of(vm).hooks.letter_lost)(vm, letter);
    };
    mailbox.letters.push_back(letter);
    match mailbox.listener {
        None => {}
        Some(listener) if listener == own => announce(vm, port, at, is_remote),
        Some(listener) => {
            let note = vm.new_array(vec![port.into(), at.source.into(), at.offset.into()]);
            let parcel = vm.pack(note.into())?;
            host_of(vm).turn.mail.push(Mail { to: Recipient::Loop(listener), parcel, arrive: hear_of_letter });
        }
    }
    vm.spend_on_state(LETTER_WORK)
}

pub(crate) fn announce(vm: &mut Vm, port: PortId, at: Site, is_remote: bool) {
    let before = std::mem::replace(&mut host_of(vm).turn.threads.is_remote, is_remote);
    (host_of(vm).hooks.letter_arrived)(vm, port, at);
    host_of(vm).turn.threads.is_remote = before;
}

fn hear_of_letter(vm: &mut Vm, _: LoopId, note: Value) -> JsResult<()> {
    let parts = vm.list_from_array_like(note)?;
    let at = Site { source: vm.to_uint32(parts[1])?, offset: vm.to_uint32(parts[2])? };
    let port = PortId(vm.to_uint32(parts[0])?);
    (host_of(vm).hooks.letter_arrived)(vm, port, at);
    Ok(())
}

/// What closing does. In Node the other end is told.
fn disentangle(vm: &mut Vm, port: PortId) -> JsResult<()> {
    let (host, other_end) = (host_of(vm), port.other_end());
    let is_news = host.is_among_threads() && !host.channel(port).is_closed(other_end);
    host.channel(port).disentangle(port);
    if is_news && !(host_of(vm).hooks.holds_port)(vm, other_end) {
        let arrive =
            |vm: &mut Vm, _, port| PortId::of(port).map_or(Ok(()), |it| (host_of(vm).hooks.port_closed)(vm, it));
        let parcel = vm.pack(other_end.into())?;
        host_of(vm).turn.mail.push(Mail { to: Recipient::AllOthers, parcel, arrive });
    }
    Ok(())
}
