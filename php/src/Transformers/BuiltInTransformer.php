<?php

declare(strict_types=1);

namespace Pml\Transformers;

use Pml\Internal\Storable;

/**
 * The settings of a transformer that the library runs, for a Pipeline. It applies to the columns that
 * it is given, or else to all that suit it. Several for one column apply one after another.
 */
abstract class BuiltInTransformer implements Storable
{
    /**
     * @internal
     * @param list<string>|null $columns
     * @param string $role That of the columns that suit it.
     * @param array<string, mixed> $settings With its `kind`.
     */
    protected function __construct(private ?array $columns, private string $role, private array $settings)
    {
    }

    /**
     * @internal
     * @return array{columns: list<string>|null, role: string, settings: array<string, mixed>}
     */
    public function toStored(): array
    {
        return ['columns' => $this->columns, 'role' => $this->role, 'settings' => $this->settings];
    }

    public static function fromStored(array $values, array $allowed): self
    {
        /** @var array{columns: list<string>|null, role: string, settings: array<string, mixed>} $values */
        $transformer = (new \ReflectionClass(static::class))->newInstanceWithoutConstructor();
        $transformer->columns = $values['columns'];
        $transformer->role = $values['role'];
        $transformer->settings = $values['settings'];
        return $transformer;
    }
}
