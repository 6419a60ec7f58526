//! What copies and allocates, and who owns what.
#![allow(unsafe_code)]

use pml_tensor::{Arena, DType, Result, Tensor, threads};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The allocations that `work` makes on this thread.
fn allocations(work: impl FnOnce() -> Result<()>) -> usize {
    let before = ALLOCATIONS.get();
    work().unwrap();
    ALLOCATIONS.get() - before
}

#[test]
fn views_allocate_nothing_and_outlive_their_parent() -> Result<()> {
    let mut tensor = Tensor::arange(0, 24, 1)?;
    assert!(
        tensor.owns_data() && !tensor.is_view() && !tensor.is_in_arena() && !tensor.is_mapped()
    );
    let count = allocations(|| {
        let cube = tensor.clone().view(&[2, 12])?.reshape(&[2, 3, 4])?.permute(&[2, 0, 1])?;
        let plane = cube.slice_step(0, 1.., 2)?.select(1, -1)?.transpose(0, 1)?.unsqueeze(0)?;
        tensor = plane.squeeze(0)?.slice(0, -1..)?.broadcast_to(&[2, 2])?;
        Ok(())
    });
    assert_eq!((count, tensor.to_vec::<i32>()?), (0, vec![21, 23, 21, 23]));
    assert!(tensor.is_view() && !tensor.owns_data());
    assert!(allocations(|| tensor.reshape(&[4]).map(drop)) > 0);
    Ok(())
}

#[test]
fn a_write_copies_only_what_is_shared_lent_or_broadcast() -> Result<()> {
    // The first operation of a process sets the library up.
    Tensor::from(vec![0]).add_in_place(1)?;
    let mut own = Tensor::from(vec![1, 2, 3]);
    assert_eq!(allocations(|| own.add_in_place(1).and(own.set(&[0], 9))), 0);
    let shared = own.clone();
    own.as_mut_slice::<i32>()?[1] = 0;
    assert_eq!((own.to_vec::<i32>()?, shared.to_vec::<i32>()?), (vec![9, 0, 4], vec![9, 3, 4]));
    let mut lent = Tensor::from_owner([1, 2], &[2])?;
    assert!(!lent.owns_data() && allocations(|| lent.assign(5)) > 0 && lent.owns_data());
    let mut repeated = Tensor::scalar(1).broadcast_to(&[3])?;
    repeated.set(&[0], 2)?;
    assert_eq!(repeated.to_vec::<i32>()?, [2, 1, 1]);
    Ok(())
}

#[test]
fn a_loop_over_an_arena_allocates_nothing_once_warm() -> Result<()> {
    let allocations_when_warm = |rows: usize| -> Result<usize> {
        let x = Tensor::ones(&[rows, 40], DType::F32)?;
        let weights = Tensor::full(&[40, 50], 0.5f32)?;
        let bias = Tensor::full(&[50], -19.0f32)?;
        let mut arena = Arena::new();
        let mut step = || {
            arena.reset();
            let input = arena.copy(&x)?;
            let mut hidden = arena.zeros(&[rows, 50], DType::F32)?;
            let mut out = arena.full(&[rows, 50], 7.0f32)?;
            input.matmul_into(&weights, &mut hidden)?;
            hidden.add_in_place(&bias)?;
            hidden.mul_into(0.0, &mut out)?;
            out.sigmoid_in_place()?;
            assert!(out.is_in_arena() && !out.owns_data());
            assert_eq!([hidden.get::<f32>(&[1, 2])?, out.get(&[1, 2])?], [1.0, 0.5]);
            Ok(())
        };
        step().and_then(|()| step())?;
        Ok(allocations(|| (0..5).try_for_each(|_| step())))
    };
    assert_eq!(allocations_when_warm(8)?, 0);
    assert_eq!(threads::with_count(2, || allocations_when_warm(4000))??, 0);
    Ok(())
}

#[test]
fn a_tensor_that_is_alive_at_a_reset_stays_valid() -> Result<()> {
    let mut arena = Arena::with_capacity(256)?;
    let mut kept = arena.full(&[4], 1)?;
    let view = arena.full(&[4], 2)?.slice(0, 2..)?;
    assert_eq!((arena.used(), arena.capacity()), (128, 256));
    arena.reset();
    let mut later = arena.full(&[400], 3)?;
    let twin = kept.clone();
    kept.add_in_place(1)?;
    drop(arena);
    assert_eq!(allocations(|| later.add_in_place(1)), 0);
    let firsts = [&twin, &kept, &view, &later].map(|tensor| tensor.get::<i32>(&[0]).unwrap());
    assert_eq!(firsts, [1, 2, 2, 4]);
    Ok(())
}
