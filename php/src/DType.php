<?php

declare(strict_types=1);

namespace Pml;

/** The type of a tensor's elements. */
enum DType: string
{
    case F32 = 'f32';
    case F64 = 'f64';
    case I32 = 'i32';
    case I64 = 'i64';
    case U8 = 'u8';
    case Bool = 'bool';
}
