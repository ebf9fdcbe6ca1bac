//! A list of numbers as bytes: its length, and then each in as many bytes as the largest needs. With one width for all,
//! the loops become vector instructions.

#[inline]
pub(super) fn put(bytes: &mut Vec<u8>, numbers: &[u32]) {
    let length = u32::try_from(numbers.len() << 3).expect("a state has fewer pieces");
    match numbers.iter().fold(0, |bits, number| bits | number) {
        ..0x100 => put_as::<1>(bytes, length, numbers),
        0x100..0x1_0000 => put_as::<2>(bytes, length, numbers),
        _ => put_as::<4>(bytes, length, numbers),
    }
}

#[inline]
fn put_as<const WIDTH: usize>(bytes: &mut Vec<u8>, length: u32, numbers: &[u32]) {
    bytes.extend_from_slice(&(length | WIDTH as u32).to_le_bytes());
    let narrowed = |number: &u32| -> [u8; WIDTH] { std::array::from_fn(|index| number.to_le_bytes()[index]) };
    if WIDTH == 1 {
        return bytes.extend(numbers.iter().map(|&number| number as u8));
    }
    let start = bytes.len();
    bytes.resize(start + WIDTH * numbers.len(), 0);
    bytes[start..].as_chunks_mut().0.iter_mut().zip(numbers).for_each(|(chunk, number)| *chunk = narrowed(number));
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
    let mut rest = &bytes[..];
    for list in lists {
        take(&mut rest, &mut numbers);
        assert_eq!(numbers, list);
    }
}
