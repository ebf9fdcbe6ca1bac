//! DEFLATE for `zlib.ts`.

use std::io::{self, Read};

use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder, GzEncoder, MultiGzDecoder, ZlibDecoder, ZlibEncoder};
use loopcheck_script::{Call, JsResult, Vm};

/// A few bytes can stand for any number.
const MOST_BYTES: u64 = 64 << 20;

/// `(method, bytes, level, mayBeCut)`: the new bytes, or the code of zlib's error.
pub(crate) fn convert(vm: &mut Vm, call: &Call) -> JsResult {
    let given = vm.bytes_of(call.argument(1)).unwrap_or_default().to_vec();
    let (input, level) = (&given[..], Compression::new(vm.to_uint32(call.argument(2))?.min(9)));
    let converter: Box<dyn Read> = match vm.describe(call.argument(0)).as_str() {
        "deflate" => Box::new(ZlibEncoder::new(input, level)),
        "deflateRaw" => Box::new(DeflateEncoder::new(input, level)),
        "gzip" => Box::new(GzEncoder::new(input, level)),
        "inflate" => Box::new(ZlibDecoder::new(input)),
        "inflateRaw" => Box::new(DeflateDecoder::new(input)),
        _ => Box::new(MultiGzDecoder::new(input)),
    };
    let mut output = Vec::new();
    let result = converter.take(MOST_BYTES).read_to_end(&mut output);
    vm.spend((given.len() + output.len()) as u64 / 16)?;
    match result {
        Ok(count) if count as u64 == MOST_BYTES => Err(vm.unsupported("a result of `zlib` of 64 MiB or more")),
        Ok(_) => Ok(vm.new_uint8_array(output).into()),
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Ok(vm.string("Z_DATA_ERROR")),
        Err(_) if vm.to_boolean(call.argument(3)) => Ok(vm.new_uint8_array(output).into()),
        Err(_) => Ok(vm.string("Z_BUF_ERROR")),
    }
}
