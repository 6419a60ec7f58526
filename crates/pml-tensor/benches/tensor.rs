//! Times tensor operations beside NumPy and PyTorch, in turn and on two threads.
//!
//! `TORCH_PYTHON=... cargo bench -p pml-tensor --bench tensor -- [--json] [--repeats N] [FILTER]...`
//!
//! Every side allocates a fresh output in each call. `speedup` is the faster peer's time over ours.

use pml_tensor::{DType, Tensor, threads};
use serde_json::{Value, json};
use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const THREADS: usize = 2;
/// A turn is the best of as many batches of calls as fit in it.
const TURN: Duration = Duration::from_millis(100);
const BATCH: Duration = Duration::from_millis(5);
/// OpenBLAS's and OpenMP's threads spin for a while after their last job.
const PAUSE: Duration = Duration::from_millis(150);

struct Case {
    name: String,
    op: &'static str,
    shapes: Vec<Vec<usize>>,
}

fn cases() -> Vec<Case> {
    let mut all = Vec::new();
    let mut add = |name: String, op, shapes: &[&[usize]]| {
        all.push(Case { name, op, shapes: shapes.iter().map(|shape| shape.to_vec()).collect() });
    };
    let products =
        [[1024; 3], [512; 3], [128, 784, 256], [256, 128, 128], [32, 64, 64], [1, 784, 256]];
    for [m, k, n] in products {
        add(format!("matmul_{m}x{k}x{n}"), "matmul", &[&[m, k], &[k, n]]);
    }
    add("matmul_128x784x256_ta".into(), "matmul_ta", &[&[784, 128], &[784, 256]]);
    add("matmul_128x784x256_tb".into(), "matmul_tb", &[&[128, 784], &[256, 784]]);
    for (size, rows, columns) in [("1k", 10, 100), ("1M", 1000, 1000), ("10M", 10_000, 1000)] {
        let flat = [rows * columns];
        for op in ["add", "multiply"] {
            add(format!("{op}_{size}"), op, &[&flat, &flat]);
        }
        add(format!("broadcast_add_{size}"), "add", &[&[rows, columns], &[columns]]);
        for op in ["relu", "exp", "sigmoid", "tanh"] {
            add(format!("{op}_{size}"), op, &[&flat]);
        }
    }
    for op in ["sum_axis0", "sum_axis1"] {
        add(format!("{op}_10000x512"), op, &[&[10_000, 512]]);
    }
    for op in ["softmax", "transposed_copy"] {
        add(format!("{op}_4096x1024"), op, &[&[4096, 1024]]);
    }
    add("take_rows_8192_of_100000x128".into(), "take_rows", &[&[100_000, 128], &[8192]]);
    all
}

/// The same values as the peer makes, so that the results can be compared.
fn input(shape: &[usize], salt: usize) -> pml_tensor::Result<Tensor> {
    let value = |at: usize| ((at * 7919 + salt * 104_729) % 8191) as f32 / 1024.0 - 4.0;
    Tensor::from_slice(&(0..shape.iter().product()).map(value).collect::<Vec<_>>(), shape)
}

fn operation(case: &Case) -> Result<impl Fn() -> pml_tensor::Result<Tensor>> {
    let first = &case.shapes[0];
    let last = &case.shapes[case.shapes.len() - 1];
    let mut a = input(first, 0)?;
    let mut b = input(last, 1)?;
    match case.op {
        "matmul_ta" | "transposed_copy" => a = a.transpose(0, 1)?,
        "matmul_tb" => b = b.transpose(0, 1)?,
        _ => {}
    }
    let rows: Vec<_> = (0..last[0].min(8192)).map(|at| at * at * 7919 % first[0]).collect();
    let call: fn(&Tensor, &Tensor, &[usize]) -> pml_tensor::Result<Tensor> = match case.op {
        "matmul" | "matmul_ta" | "matmul_tb" => |a, b, _| a.matmul(b),
        "add" => |a, b, _| a + b,
        "multiply" => |a, b, _| a * b,
        "relu" => |a, _, _| a.relu(),
        "exp" => |a, _, _| a.exp(),
        "sigmoid" => |a, _, _| a.sigmoid(),
        "tanh" => |a, _, _| a.tanh(),
        "sum_axis0" => |a, _, _| a.sum(0),
        "sum_axis1" => |a, _, _| a.sum(1),
        "softmax" => |a, _, _| a.softmax(1),
        "transposed_copy" => |a, _, _| a.copy(),
        "take_rows" => |a, _, rows| a.take_rows(rows),
        other => return Err(format!("no operation {other}").into()),
    };
    Ok(move || call(black_box(&a), black_box(&b), &rows))
}

/// Seconds a call, timed as the peer does.
fn turn(call: &impl Fn() -> pml_tensor::Result<Tensor>) -> f64 {
    let begin = Instant::now();
    let mut calls = 1;
    let mut best = f64::INFINITY;
    while begin.elapsed() < TURN || best.is_infinite() {
        let start = Instant::now();
        (0..calls).for_each(|_| drop(black_box(call())));
        match start.elapsed() {
            elapsed if elapsed < BATCH => calls *= 2,
            elapsed => best = best.min(elapsed.as_secs_f64() / f64::from(calls)),
        }
    }
    best
}

struct Peer {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Peer {
    fn start() -> Result<Self> {
        let python = std::env::var_os("TORCH_PYTHON")
            .ok_or("set TORCH_PYTHON to a Python that has PyTorch and NumPy")?;
        let mut command = Command::new(python);
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../../bench/tensor_peer.py"));
        for name in ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"] {
            command.env(name, THREADS.to_string());
        }
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(process.stdout.take().ok_or("no pipe from the peer")?);
        Ok(Self { process, answers })
    }

    /// Seconds a call, and the sum of the absolute values of the result.
    fn turn(&mut self, case: &Case, library: &str) -> Result<[f64; 2]> {
        let request = json!({
            "library": library, "op": case.op, "shapes": case.shapes,
            "turn": TURN.as_secs_f64(), "batch": BATCH.as_secs_f64(),
        });
        writeln!(self.process.stdin.as_ref().ok_or("no pipe to the peer")?, "{request}")?;
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        let answer: Value = serde_json::from_str(&line).map_err(|_| "the peer did not answer")?;
        let number = |key: &str| answer[key].as_f64().ok_or(format!("the peer sent no {key}"));
        Ok([number("seconds")?, number("size")?])
    }
}

/// One turn each of PML, NumPy and PyTorch, in seconds a call.
fn measure(case: &Case, peer: &mut Peer) -> Result<[f64; 3]> {
    let call = operation(case)?;
    let size = call()?.cast(DType::F64)?.abs()?.sum(..)?.item::<f64>()?;
    let mut turns = [turn(&call), 0.0, 0.0];
    for (turn, library) in turns[1..].iter_mut().zip(["numpy", "torch"]) {
        let [seconds, their_size] = peer.turn(case, library)?;
        if !(0.999..1.001).contains(&(their_size / size)) {
            return Err(format!("{}: {library} gets {their_size}, not {size}", case.name).into());
        }
        *turn = seconds;
        std::thread::sleep(PAUSE);
    }
    Ok(turns)
}

/// Each case's best turns. They are spread over the run, so that a busy spell cannot spoil all.
fn best_turns(cases: &[Case], peer: &mut Peer, repeats: usize) -> Result<Vec<[f64; 3]>> {
    let mut best = vec![[f64::INFINITY; 3]; cases.len()];
    for repeat in 1..=repeats {
        eprintln!("turn {repeat} of {repeats}");
        for (best, case) in best.iter_mut().zip(cases) {
            let turns = measure(case, peer)?;
            *best = std::array::from_fn(|side| best[side].min(turns[side]));
        }
    }
    Ok(best)
}

fn main() -> Result<()> {
    let mut as_json = false;
    let mut repeats = 5;
    let mut filters = Vec::new();
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--bench" => {}
            "--json" => as_json = true,
            "--repeats" => repeats = arguments.next().ok_or("--repeats needs a count")?.parse()?,
            _ if argument.starts_with('-') => return Err(format!("no option {argument}").into()),
            _ => filters.push(argument),
        }
    }
    let mut cases = cases();
    cases.retain(|case| filters.is_empty() || filters.iter().any(|part| case.name.contains(part)));
    if cases.is_empty() || repeats == 0 {
        return Err("there is nothing to time: no case has such a name, or no repeats".into());
    }
    threads::set_count(THREADS)?;
    let mut peer = Peer::start()?;
    let mut matmuls = Vec::new();
    let mut others = Vec::new();
    let best = best_turns(&cases, &mut peer, repeats)?;
    if !as_json {
        println!(
            "{:30}{:>12}{:>12}{:>12}{:>9}",
            "microseconds", "PML", "NumPy", "PyTorch", "speedup"
        );
    }
    for (Case { name, .. }, [pml, numpy, torch]) in cases.iter().zip(best) {
        let speedup = numpy.min(torch) / pml;
        if name.starts_with("matmul") { &mut matmuls } else { &mut others }.push(speedup);
        if as_json {
            let seconds = json!({"pml": pml, "numpy": numpy, "torch": torch});
            println!("{}", json!({"case": name, "speedup": speedup, "seconds": seconds}));
        } else {
            let [pml, numpy, torch] = [pml, numpy, torch].map(|seconds| seconds * 1e6);
            println!("{name:30}{pml:12.2}{numpy:12.2}{torch:12.2}{speedup:9.2}");
        }
    }
    for (group, speedups) in [("matmul", matmuls), ("the rest", others)] {
        if !as_json && !speedups.is_empty() {
            let mean = speedups.iter().map(|x| x.ln()).sum::<f64>() / speedups.len() as f64;
            let lowest = speedups.iter().copied().fold(f64::INFINITY, f64::min);
            println!("{group}: geometric mean {:.2}, lowest {lowest:.2}", mean.exp());
        }
    }
    // Waiting closes the peer's input, which ends it.
    peer.process.wait()?;
    Ok(())
}
