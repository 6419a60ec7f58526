//! How much memory this process may still use.

use crate::{Error, ErrorKind, Result};
use std::fs;
use std::path::Path;

/// Smaller needs pass unchecked, since asking the system costs a few file reads.
const MIN_CHECKED_BYTES: u64 = 32 << 20;

/// Refuses a need of `bytes` more than the process holds now, if it cannot fit. `what` is the
/// subject of the message, as in "training on 9000000 rows".
///
/// # Errors
///
/// [`ErrorKind::Limit`], with both sizes, if `bytes` is more than [`available_memory`].
pub fn check_memory(bytes: u64, what: &str) -> Result<()> {
    if bytes < MIN_CHECKED_BYTES {
        return Ok(());
    }
    match available_memory() {
        Some(available) if bytes > available => {
            let message = format!(
                "{what} needs about {} of memory, but only {} is available; make the job smaller, \
                 or give the process more memory",
                format_size(bytes),
                format_size(available)
            );
            Err(Error::new(ErrorKind::Limit, message))
        }
        _ => Ok(()),
    }
}

/// The bytes that this process may still use: the least that free memory and swap, its control
/// groups and its resource limits allow. It is known only on Linux.
pub fn available_memory() -> Option<u64> {
    if cfg!(target_os = "linux") { available_under(Path::new("/")) } else { None }
}

/// The bytes of this process that are in RAM, mapped files included. It is known only on Linux.
pub fn resident_memory() -> Option<u64> {
    kibibytes(&read(Path::new("/proc/self/status")), "VmRSS:")
}

/// What the resource limits leave. They also count memory that is only reserved, as stacks are.
pub(crate) fn available_address_space() -> Option<u64> {
    if cfg!(target_os = "linux") { rlimit_room(Path::new("/")) } else { None }
}

fn available_under(root: &Path) -> Option<u64> {
    let system = read(&root.join("proc/meminfo"));
    let free_ram = kibibytes(&system, "MemAvailable:");
    // A control group may be denied the swap. Counting it errs towards letting a job try.
    let free_swap = kibibytes(&system, "SwapFree:").unwrap_or(0);
    let ram = least([free_ram, cgroup_room(root)]);
    least([ram.map(|ram| ram.saturating_add(free_swap)), rlimit_room(root)])
}

fn rlimit_room(root: &Path) -> Option<u64> {
    let limits = read(&root.join("proc/self/limits"));
    let status = read(&root.join("proc/self/status"));
    let room =
        |limit, used| Some(number(&limits, limit)?.saturating_sub(kibibytes(&status, used)?));
    least([room("Max address space", "VmSize:"), room("Max data size", "VmData:")])
}

/// Where one version of control groups keeps its memory figures.
struct CgroupFiles {
    mount: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// The entries of `memory.stat` that count as usage, but that the kernel frees on demand.
    caches: &'static [&'static str],
}

const CGROUP_V1: CgroupFiles = CgroupFiles {
    mount: "sys/fs/cgroup/memory",
    limit: "memory.limit_in_bytes",
    usage: "memory.usage_in_bytes",
    caches: &["total_active_file ", "total_inactive_file "],
};

const CGROUP_V2: CgroupFiles = CgroupFiles {
    mount: "sys/fs/cgroup",
    limit: "memory.max",
    usage: "memory.current",
    caches: &["active_file ", "inactive_file ", "slab_reclaimable "],
};

fn cgroup_room(root: &Path) -> Option<u64> {
    let memberships = read(&root.join("proc/self/cgroup"));
    least(memberships.lines().map(|line| {
        let (_, line) = line.split_once(':')?;
        let (controllers, group) = line.split_once(":/")?;
        let files = match controllers {
            "" => CGROUP_V2,
            _ if controllers.split(',').any(|name| name == "memory") => CGROUP_V1,
            _ => return None,
        };
        // Each ancestor's limit holds too. A container sees its own group as the mount itself.
        let mount = root.join(files.mount);
        least(Path::new(group).ancestors().map(|group| files.room(&mount.join(group))))
    }))
}

impl CgroupFiles {
    fn room(&self, group: &Path) -> Option<u64> {
        let limit = number(&read(&group.join(self.limit)), "")?;
        let usage = number(&read(&group.join(self.usage)), "")?;
        let statistics = read(&group.join("memory.stat"));
        let cached = self.caches.iter().filter_map(|key| number(&statistics, key)).sum();
        Some(limit.saturating_sub(usage.saturating_sub(cached)))
    }
}

/// A file that cannot be read states no limit.
fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// The number after `key` at the start of a line. "unlimited" and "max" are none.
fn number(text: &str, key: &str) -> Option<u64> {
    let rest = text.lines().find_map(|line| line.strip_prefix(key))?;
    rest.split_whitespace().next()?.parse().ok()
}

fn kibibytes(text: &str, key: &str) -> Option<u64> {
    Some(number(text, key)?.saturating_mul(1024))
}

fn least(limits: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    limits.into_iter().flatten().min()
}

/// `bytes` as a person would say it.
pub fn format_size(bytes: u64) -> String {
    match bytes {
        ..10_000_000_000 => format!("{} MB", bytes / 1_000_000),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MEMINFO: (&str, &str) =
        ("proc/meminfo", "MemFree: 1 kB\nMemAvailable:   9000 kB\nSwapFree:   1 kB\n");

    fn available_with(files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        available_under(root.path())
    }

    #[test]
    fn without_limits_it_is_free_memory_and_swap() {
        assert_eq!(available_with(&[]), None);
        assert_eq!(available_with(&[MEMINFO]), Some(9001 * 1024));
    }

    #[test]
    fn the_tighter_resource_limit_counts_less_what_is_used() {
        let status = ("proc/self/status", "VmSize:\t 30 kB\nVmData:\t 10 kB\n");
        let available = |data: &str, space: &str| {
            let limits = format!(
                "Max data size  {data}  unlimited  bytes\nMax address space  {space}  unlimited  bytes\n"
            );
            available_with(&[MEMINFO, status, ("proc/self/limits", &limits)])
        };
        assert_eq!(available("unlimited", "50000"), Some(50_000 - 30 * 1024));
        assert_eq!(available("20000", "50000"), Some(20_000 - 10 * 1024));
        assert_eq!(available("unlimited", "5"), Some(0));
        assert_eq!(available("unlimited", "unlimited"), Some(9001 * 1024));
    }

    #[test]
    fn a_parent_cgroup_limits_too_and_its_file_cache_is_free() {
        let available = available_with(&[
            MEMINFO,
            ("proc/self/cgroup", "0::/pod/job\n"),
            ("sys/fs/cgroup/pod/job/memory.max", "max\n"),
            ("sys/fs/cgroup/pod/job/memory.current", "100\n"),
            ("sys/fs/cgroup/pod/memory.max", "5000\n"),
            ("sys/fs/cgroup/pod/memory.current", "4000\n"),
            ("sys/fs/cgroup/pod/memory.stat", "anon 1000\ninactive_file 2000\nactive_file 500\n"),
        ]);
        assert_eq!(available, Some(3500 + 1024));
    }

    #[test]
    fn a_version_1_container_finds_its_group_at_the_mount() {
        let available = available_with(&[
            MEMINFO,
            ("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n"),
            ("sys/fs/cgroup/memory/memory.usage_in_bytes", "4000\n"),
            ("sys/fs/cgroup/memory/memory.stat", "inactive_file 7\ntotal_inactive_file 2000\n"),
        ]);
        assert_eq!(available, Some(3000 + 1024));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_need_that_cannot_fit_is_refused_with_both_sizes() {
        check_memory(MIN_CHECKED_BYTES, "a table").unwrap();
        let error = check_memory(10u64.pow(15), "a table").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit);
        let rest =
            error.message().strip_prefix("a table needs about 1000000.0 GB of memory, but only ");
        assert!(rest.is_some_and(|rest| rest.contains("B is available")), "{error}");
    }
}
