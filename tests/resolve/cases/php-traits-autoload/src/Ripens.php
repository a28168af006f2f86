<?php
namespace Orchard;

trait Ripens
{
    public function ripen()
    {
        return $this;
    }
}
