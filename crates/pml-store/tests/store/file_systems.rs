//! Saves on file systems that lack a feature, and by a user who lacks a right. Linux can take both
//! from a single thread.

use crate::models::*;
use pml_store::{TensorFile, TensorWriter, check_target, save};
use pml_tensor::Tensor;
use std::ffi::{c_int, c_long};
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

const NOBODY: libc::uid_t = 65_534;

fn on_own_thread(work: impl FnOnce() + Send) {
    std::thread::scope(|scope| drop(scope.spawn(work)));
}

/// From now on, the system call `number` fails on this thread with `errno`.
fn refuse(number: c_long, errno: c_int) {
    let step = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, 1, number as u32),
        step(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ERRNO | errno as u32),
        step(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    let [on, unused, mode]: [libc::c_ulong; 3] = [1, 0, libc::SECCOMP_MODE_FILTER.into()];
    // SAFETY: the kernel copies the program, which lives through the call.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, on, unused, unused, unused), 0);
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const program), 0);
    }
}

/// Root may write anywhere, so this thread goes on as nobody. Other users stay as they are.
fn give_up_root() {
    // SAFETY: the call takes no pointer.
    unsafe { libc::setfsuid(NOBODY) };
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
}

/// Checks, creates and replaces a model that has a file of the user's in it.
fn saving_works() {
    let (parent, folder) = scratch();
    for seed in [1, 2] {
        check_target(&folder).unwrap();
        save(&Pipeline::new(seed), &folder).unwrap();
        TensorWriter::new().save(folder.join(format!("own-{seed}"))).unwrap();
        assert_eq!(Pipeline::load(&folder).unwrap().answer(), Pipeline::new(seed).answer());
        assert_eq!(entries(parent.path()), ["model"]);
    }
    TensorFile::open(folder.join("own-1")).unwrap();
}

#[test]
fn a_file_system_without_locks_is_saved_to() {
    for errno in [libc::ENOSYS, libc::ENOTSUP, libc::ENOLCK] {
        on_own_thread(|| {
            refuse(libc::SYS_flock, errno);
            assert!(tempfile::tempfile().unwrap().lock().is_err());
            saving_works();
        });
    }
}

#[test]
fn a_share_that_cannot_sync_link_or_swap_is_saved_to() {
    for errno in [libc::ENOTSUP, libc::ENOTTY, libc::EINVAL] {
        on_own_thread(|| {
            for call in [libc::SYS_fsync, libc::SYS_linkat, libc::SYS_fchmod, libc::SYS_renameat2] {
                refuse(call, errno);
            }
            assert!(tempfile::tempfile().unwrap().sync_all().is_err());
            saving_works();
        });
    }
}

#[test]
fn a_real_failure_to_lock_or_sync_is_an_error_that_the_check_finds() {
    for (call, expected) in [(libc::SYS_flock, "cannot lock"), (libc::SYS_fsync, "cannot write")] {
        let (_parent, folder) = scratch();
        save(&Pipeline::new(1), &folder).unwrap();
        on_own_thread(|| {
            refuse(call, libc::EIO);
            assert_fails(check_target(&folder), expected);
            assert_fails(save(&Pipeline::new(2), &folder), expected);
        });
        assert_eq!(Pipeline::load(&folder).unwrap().answer(), Pipeline::new(1).answer());
    }
}

#[test]
fn the_check_refuses_a_parent_that_is_read_only() {
    let (parent, folder) = scratch();
    set_mode(parent.path(), 0o555);
    on_own_thread(|| {
        give_up_root();
        for target in [folder.clone(), folder.join("two/levels")] {
            assert_fails(check_target(&target), "Permission denied");
            assert_fails(save(&Pipeline::new(1), &target), "Permission denied");
        }
    });
}

#[test]
fn the_check_agrees_with_a_save_over_a_model_in_a_shared_folder() {
    let (parent, folder) = scratch();
    save(&Pipeline::new(1), &folder).unwrap();
    set_mode(parent.path(), 0o1777);
    // Only root can become a stranger to its own model. For any other user, both must succeed.
    let is_stranger = folder.metadata().unwrap().uid() == 0;
    on_own_thread(|| {
        give_up_root();
        assert_eq!(check_target(&folder).is_err(), is_stranger);
        assert_eq!(save(&Pipeline::new(2), &folder).is_err(), is_stranger);
    });
}

#[test]
fn the_check_changes_nothing_and_refuses_paths_that_cannot_exist() {
    let (parent, folder) = scratch();
    save(&Pipeline::new(1), &folder).unwrap();
    fs::write(folder.join("notes.txt"), "mine").unwrap();
    let before = listing(parent.path());
    let long = "n".repeat(250);
    for target in ["model", "new", "two/new/levels", "two/../other/model"] {
        check_target(parent.path().join(target)).unwrap();
    }
    assert_fails(check_target(folder.join("notes.txt/a/b")), "Not a directory");
    assert_fails(check_target(parent.path().join(&long)), "too long");
    assert_fails(check_target(parent.path().join("new").join(&long)), "too long");
    assert_eq!(entries(parent.path()), ["model"]);
    assert_eq!(listing(parent.path()), before);
}

#[test]
fn what_was_not_mapped_by_name_outlives_the_cutting_of_its_file() {
    let (_parent, folder) = scratch();
    let model = Pipeline::with_nodes(1, 300_000);
    save(&model, &folder).unwrap();
    let path = folder.join("own");
    let tensor = Tensor::full(&[1 << 20], 7).unwrap();
    TensorWriter::new().with_tensor("a", &tensor).save(&path).unwrap();

    let loaded = Pipeline::load(&folder).unwrap();
    let file = TensorFile::open(&path).unwrap();
    let read = file.tensor("a").unwrap();
    listing(&folder).iter().for_each(|name| fs::write(folder.join(name), "").unwrap());
    assert_eq!(loaded.answer(), model.answer());
    assert_eq!(read, tensor);
    assert_fails(file.tensor("a"), "cannot read");
}
