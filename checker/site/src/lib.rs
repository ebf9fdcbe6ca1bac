//! loopcheck as a WebAssembly module. `checker/loopcheck/viewer/src/static/module.js` is the other side
//! of its imports and exports.
//!
//! An instance is used for one call, as a process is by `loopcheck serve`. So a trap leaves nothing behind.
//!
//! This is the one crate that has `unsafe`: Rust asks for it on any import, export and allocator.

#![cfg(target_family = "wasm")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use loopcheck::browser;
use pulldown_cmark::{Options, Parser};

/// A poll reads the clock, which costs more than an allocation.
const ALLOCATIONS_PER_POLL: u32 = 32;

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    safe fn milliseconds() -> f64;
    safe fn input_length() -> usize;
    /// Writes `input_length()` bytes.
    unsafe fn read_input(start: *mut u8);
    /// Only reads, and throws if that is out of bounds.
    safe fn write_output(start: *const u8, length: usize);
    safe fn note_lack_of_memory();
}

/// No other thread can raise the flag that ends a search at a limit, and a page can share no memory with its worker
/// without special headers. But every search allocates as it goes, so this polls the limits.
struct Polling;

#[global_allocator]
static ALLOCATOR: Polling = Polling;

fn polled(allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    if COUNT.fetch_add(1, Ordering::Relaxed).is_multiple_of(ALLOCATIONS_PER_POLL) {
        browser::poll();
    }
    let block = allocate();
    if block.is_null() {
        note_lack_of_memory();
    }
    block
}

// SAFETY: each call goes on to `System` as it came. A poll is over before that, and cannot unwind on this target.
unsafe impl GlobalAlloc for Polling {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        polled(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        polled(|| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        polled(|| unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

fn input() -> Vec<u8> {
    let mut bytes = vec![0; input_length()];
    // SAFETY: there is room for just what it writes.
    unsafe { read_input(bytes.as_mut_ptr()) };
    bytes
}

fn output(text: &str) {
    write_output(text.as_ptr(), text.len());
}

/// From an order to its answer, both in JSON. Before the trap of a panic, the output is its message.
#[unsafe(no_mangle)]
extern "C" fn check(max_seconds: f64) {
    std::panic::set_hook(Box::new(|panic| output(&panic.to_string())));
    browser::set_clock(|| Duration::from_secs_f64(milliseconds() / 1000.0));
    output(&browser::answer(&input(), Duration::from_secs_f64(max_seconds)).to_string());
}

#[unsafe(no_mangle)]
extern "C" fn gallery() {
    output(&browser::gallery().to_string());
}

/// From Markdown to HTML.
#[unsafe(no_mangle)]
extern "C" fn render() {
    let mut html = String::new();
    let markdown = input();
    pulldown_cmark::html::push_html(
        &mut html,
        Parser::new_ext(&String::from_utf8_lossy(&markdown), Options::ENABLE_TABLES),
    );
    output(&html);
}
