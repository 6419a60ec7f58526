//! The library in a host process: forks, the environment, and ways to install the PHP package.

use crate::support::{Link, PENGUINS, compile, library, output, train};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

fn package() -> PathBuf {
    Path::new("../../php").canonicalize().unwrap()
}

fn php() -> Command {
    let mut command = Command::new("php");
    command.env("PML_LIBRARY", library());
    command
}

#[test]
fn a_child_works_although_it_was_forked_while_another_thread_was_inside() {
    let scratch = tempfile::tempdir().unwrap();
    let model = train("--target species --preset plain --rounds 2", scratch.path());
    output(Command::new(compile("tests/c/fork.c", Link::Shared, scratch.path())).arg(model));
}

#[test]
fn a_bad_thread_variable_stops_training_but_not_scoring() {
    const SCRIPT: &str = r#"
        namespace Pml;
        require $argv[1];
        $rows = Dataset::read($argv[3]);
        echo count(Pipeline::load($argv[2])->predict($rows)), "\n";
        $data = new TrainingData(Tensor::fromArray([[1.0], [2.0]]), Tensor::fromArray([1.0, 2.0]));
        $network = new NeuralNetwork\Sequential([1], [], 'squared_error', 'sgd');
        $calls = [
            Threads::count(...),
            fn () => Pipeline::fit($rows, 'species'),
            fn () => GBDTRegressor::fit($data),
            fn () => (new Trainer())->fit($network, $data),
        ];
        foreach ($calls as $call) {
            try {
                $call();
            } catch (PmlException $error) {
                echo $error->kind, ': ', $error->getMessage(), "\n";
            }
        }
        Threads::setCount(3);
        echo Threads::count();
    "#;
    let scratch = tempfile::tempdir().unwrap();
    let model = train("--target species --preset plain --rounds 2", scratch.path());
    let mut command = php();
    command.args(["-r", SCRIPT]).arg(package().join("autoload.php")).arg(model).arg(PENGUINS);
    let refusal = "setting: PML_THREADS is \"abc\", but must be from 1 to 1024\n";
    assert_eq!(output(command.env("PML_THREADS", "abc")), format!("344\n{}3", refusal.repeat(4)));
}

#[test]
fn composer_installs_the_package_from_a_path_as_the_manual_says() {
    let project = tempfile::tempdir().unwrap();
    let offline = r#"{"repositories": {"packagist.org": false}}"#;
    std::fs::write(project.path().join("composer.json"), offline).unwrap();
    let composer = || {
        let mut command = Command::new("composer");
        command.current_dir(project.path()).env("COMPOSER_HOME", project.path().join("home"));
        command.env("COMPOSER_DISABLE_NETWORK", "1").arg("--no-interaction");
        command
    };
    output(composer().args(["config", "repositories.pml", "path"]).arg(package()));
    output(composer().args(["require", "pml/pml"]));
    let script = "require 'vendor/autoload.php'; echo Pml\\Tensor::fromArray(7)->item(), ' ', \
                  Composer\\InstalledVersions::getPrettyVersion('pml/pml');";
    let printed = output(php().args(["-r", script]).current_dir(project.path()));
    assert_eq!(printed, concat!("7 ", env!("CARGO_PKG_VERSION")));
}

#[test]
fn composer_installs_from_a_local_git_url_and_finds_the_library_of_that_clone() {
    let clone = tempfile::tempdir().unwrap();
    let in_clone = |program: &str| {
        let mut command = Command::new(program);
        command.current_dir(clone.path());
        command
    };
    output(
        in_clone("cp").arg("-r").arg(package()).arg(package().join("../composer.json")).arg("."),
    );
    for words in
        ["init -q -b main", "add .", "-c user.name=t -c user.email=t@invalid commit -qm PML"]
    {
        output(in_clone("git").args(words.split(' ')));
    }
    // As `cargo build --release` leaves it: in the clone, but not in git.
    let built = clone.path().join("target/release");
    std::fs::create_dir_all(&built).unwrap();
    std::fs::copy(library(), built.join(library().file_name().unwrap())).unwrap();

    let url = format!("file://{}", clone.path().display());
    let printed =
        output(php().arg(package().join("tests/scripts/composer.php")).args(["vcs", &url]));
    assert_eq!(printed, "Gentoo, mapped in fpm-fcgi\n");
}

#[test]
fn the_two_composer_files_differ_only_in_the_folder_of_the_classes() {
    let read = |path: &str| std::fs::read_to_string(package().join(path)).unwrap();
    assert_eq!(read("../composer.json").replace("php/src/", "src/"), read("composer.json"));
}

#[test]
fn the_development_server_works_with_the_setting_in_the_manual() {
    let site = tempfile::tempdir().unwrap();
    let autoload = package().join("autoload.php");
    let page = format!("<?php require {autoload:?}; echo Pml\\Tensor::fromArray(7)->item();");
    std::fs::write(site.path().join("index.php"), page).unwrap();
    let mut command = php();
    command.args(["-d", "ffi.enable=true", "-S", "127.0.0.1:0"]).current_dir(site.path());
    let mut server = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(server.stderr.take().unwrap());
    // "PHP 8.2.0 Development Server (http://127.0.0.1:40000) started"
    let mut started = String::new();
    log.read_line(&mut started).unwrap();
    let address = started.split(['(', ')']).nth(1).unwrap_or_default();
    let fetched = php().args(["-r", "echo file_get_contents($argv[1]);", address]).output();
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_eq!(String::from_utf8_lossy(&fetched.unwrap().stdout), "7", "{started}");
}
