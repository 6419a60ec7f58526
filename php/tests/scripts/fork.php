<?php

declare(strict_types=1);

// Scores a large batch, forks, and scores it again in the child: fork.php MODEL TABLE
require __DIR__ . '/../../autoload.php';

Pml\Threads::setCount(3);
$pipeline = Pml\Pipeline::load($argv[1]);
$batch = Pml\Dataset::stack(array_fill(0, 600, $pipeline->read($argv[2])));
$expected = $pipeline->predict($batch);
$threads = count(glob('/proc/self/task/*'));
if (pcntl_fork() === 0) {
    pcntl_alarm(120); // turns a hang into a failure
    exit($pipeline->predict($batch) === $expected ? 0 : 1);
}
pcntl_wait($status);
echo "threads $threads, child $status";
