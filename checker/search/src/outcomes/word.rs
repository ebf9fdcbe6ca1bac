//! The one spelling of an endless word.

/// Rewrites `prefix` followed by `period` for ever so that both are as short as they can be.
pub(super) fn normalise(prefix: &mut Vec<u32>, period: &mut Vec<u32>) {
    let length = period.len();
    let repeats_every = |&shift: &usize| length.is_multiple_of(shift) && period[shift..] == period[..length - shift];
    let Some(primitive) = (1..=length).find(repeats_every) else { return };
    period.truncate(primitive);

    let backwards = prefix.iter().rev().zip(period.iter().rev().cycle());
    let absorbed = backwards.take_while(|(left, right)| left == right).count();
    prefix.truncate(prefix.len() - absorbed);
    period.rotate_right(absorbed % primitive);
}
