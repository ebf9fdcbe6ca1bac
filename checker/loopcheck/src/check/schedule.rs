//! A run as a short string. `docs/reference.md` gives the format.

use loopcheck_host::{Source, Turn};

use super::system::Played;

const VERSION: u32 = 1;

/// A turn, or several alike.
#[derive(Clone, PartialEq, Eq)]
struct Token {
    letter: char,
    serial: Option<u64>,
    picks: Vec<u8>,
}

fn token(played: &Played) -> Token {
    let (letter, serial) = match played.turn {
        Turn::Timer(serial) => ('t', Some(serial.into())),
        Turn::Parallel(serial) => ('n', Some(serial.into())),
        Turn::Frame => ('f', None),
        Turn::Queued(Source::PostedMessage) => ('m', None),
        Turn::Queued(Source::Port) => ('p', None),
        Turn::Queued(Source::UserInteraction) => ('u', None),
        Turn::Queued(_) => ('d', None),
    };
    Token { letter, serial, picks: played.taken.transcript.picks.iter().map(|&(pick, _)| pick).collect() }
}

fn spell(turns: &[Played]) -> String {
    let tokens: Vec<Token> = turns.iter().map(token).collect();
    let (mut parts, mut rest) = (Vec::new(), &tokens[..]);
    while let [first, ..] = rest {
        let counted = |count: u64| Token { serial: first.serial.map(|serial| serial + count), ..first.clone() };
        let same = rest.iter().take_while(|token| *token == first).count();
        let rising = (0..).zip(rest).take_while(|(count, token)| **token == counted(*count)).count();
        let mut part = format!("{}{}", first.letter, first.serial.map(|serial| serial.to_string()).unwrap_or_default());
        match (same, first.serial) {
            (2.., _) => part += &format!("x{same}"),
            (_, Some(serial)) if rising > 1 => part += &format!("-{}", serial + rising as u64 - 1),
            _ => {}
        }
        part.extend(first.picks.iter().map(|pick| format!("/{pick}")));
        parts.push(part);
        rest = &rest[same.max(rising)..];
    }
    parts.join(".")
}

/// `cycle` is one round of what repeats for ever, if anything does.
pub fn encode(jitter: Option<u32>, stem: &[Played], cycle: &[Played]) -> String {
    let timing = jitter.map_or("s".into(), |jitter| format!("j{jitter}"));
    let cycle = if cycle.is_empty() { String::new() } else { format!(":{}", spell(cycle)) };
    format!("{VERSION}{timing}:{}{cycle}", spell(stem))
}
