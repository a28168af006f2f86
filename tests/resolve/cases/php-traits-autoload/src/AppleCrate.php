<?php
namespace Orchard;

/** @extends Crate<Apple> */
abstract class AppleCrate extends Crate
{
    public function fill()
    {
        $this->sample = new Apple();
        foreach ($this->all() as $apple) {
            $apple->ripen()
                ->peel();
        }
    }
}
