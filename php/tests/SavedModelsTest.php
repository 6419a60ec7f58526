<?php

declare(strict_types=1);

namespace Pml\Tests;

use App\Gain;
use App\PerGram;
use Pml\Lib\ModelStore;
use Pml\Pipeline;

/** Models with parts in PHP that were saved once, which every later version must score alike. Never change one. */
final class SavedModelsTest extends Support\TestCase
{
    public function testTheyScoreAsTheyDid(): void
    {
        $folders = glob(__DIR__ . '/saved-models/*');
        self::assertNotEmpty($folders);
        foreach ($folders as $folder) {
            $loaded = ModelStore::load($folder, [PerGram::class, Gain::class]);
            self::assertInstanceOf(Pipeline::class, $loaded);
            $expected = json_decode(file_get_contents("$folder/expected.json"));
            // Networks round their sums in their own way on each processor.
            self::assertEqualsWithDelta($expected, $loaded->probabilities([self::GENTOO])[0], 1e-5);
        }
    }
}
