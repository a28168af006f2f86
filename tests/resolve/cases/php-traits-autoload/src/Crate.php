<?php
namespace Orchard;

/** @template T */
abstract class Crate
{
    protected $sample;

    /** @return T[] */
    abstract public function all(): array;

    public function taste()
    {
        $this->sample->peel();
    }
}
