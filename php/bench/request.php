<?php

declare(strict_types=1);

// Times, inside one request, what a page pays for PML.
require_once __DIR__ . '/../autoload.php';

$row = json_decode($_GET['row'], true);
$marks = [hrtime(true)];
Pml\Threads::count();
$marks[] = hrtime(true);
$pipeline = Pml\Pipeline::load($_GET['model'], cache: $_GET['cache'] === '1', mapped: ($_GET['mapped'] ?? '') === '1');
$marks[] = hrtime(true);
$pipeline->predict([$row]);
$marks[] = hrtime(true);
echo json_encode([$marks[1] - $marks[0], $marks[2] - $marks[1], $marks[3] - $marks[2], getmypid()]);
