//! A list of numbers as bytes: its length, and then each in as many bytes as the largest needs. With one width for all,
//! the loops become vector instructions.

const BLOCK: usize = 16;

#[inline(always)]
pub(super) fn put(bytes: &mut Vec<u8>, numbers: &[u32]) {
    put_below(bytes, numbers, numbers.iter().fold(0, |bits, number| bits | number));
}

/// None of the numbers is above `bound`.
#[inline(always)]
pub(super) fn put_below(bytes: &mut Vec<u8>, numbers: &[u32], bound: u32) {
    let length = u32::try_from(numbers.len() << 3).expect("a state has fewer components");
    match bound {
        ..0x100 => put_as::<1>(bytes, length, numbers),
        0x100..0x1_0000 => put_as::<2>(bytes, length, numbers),
        _ => put_as::<4>(bytes, length, numbers),
    }
}

#[inline(always)]
fn put_as<const WIDTH: usize>(bytes: &mut Vec<u8>, length: u32, numbers: &[u32]) {
    let narrowed = |number: u32| -> [u8; WIDTH] { std::array::from_fn(|index| number.to_le_bytes()[index]) };
    bytes.extend_from_slice(&(length | WIDTH as u32).to_le_bytes());
    let (blocks, rest) = numbers.as_chunks::<BLOCK>();
    blocks.iter().for_each(|block| bytes.extend_from_slice(block.map(narrowed).as_flattened()));
    match numbers.last_chunk::<BLOCK>() {
        _ if rest.is_empty() => {}
        // The last block overlaps the one before it.
        Some(last) => {
            bytes.truncate(bytes.len() - WIDTH * (BLOCK - rest.len()));
            bytes.extend_from_slice(last.map(narrowed).as_flattened());
        }
        None => rest.iter().for_each(|&number| bytes.extend_from_slice(&narrowed(number))),
    }
}

/// Replaces `numbers` with the first list in `bytes`.
#[inline]
pub(super) fn take(bytes: &mut &[u8], numbers: &mut Vec<u32>) {
    let (head, rest) = bytes.split_first_chunk().expect("a packed state is whole");
    let head = u32::from_le_bytes(*head) as usize;
    let (width, length) = (head & 7, head >> 3);
    let (list, rest) = rest.split_at(width * length);
    *bytes = rest;
    numbers.clear();
    match width {
        1 => numbers.extend(list.iter().map(|&byte| u32::from(byte))),
        2 => numbers.extend(list.as_chunks().0.iter().map(|&pair| u32::from(u16::from_le_bytes(pair)))),
        _ => numbers.extend(list.as_chunks().0.iter().map(|&four| u32::from_le_bytes(four))),
    }
}

#[test]
fn lists_of_each_width_come_back() {
    let lists: [&[u32]; 5] = [&[], &[255, 0], &[1, 256, 65_535], &[65_536, 7], &[u32::MAX]];
    let (mut bytes, mut numbers) = (Vec::new(), vec![9]);
    lists.iter().for_each(|list| put(&mut bytes, list));
    assert_eq!(bytes.len(), 5 * 4 + 2 + 6 + 8 + 4);
    let long: Vec<u32> = (250..250 + 2 * BLOCK as u32 + 3).collect();
    put(&mut bytes, &long);
    let mut rest = &bytes[..];
    for list in lists.into_iter().chain([&long[..]]) {
        take(&mut rest, &mut numbers);
        assert_eq!(numbers, list);
    }
}
