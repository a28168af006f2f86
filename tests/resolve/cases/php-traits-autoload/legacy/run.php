<?php
require __DIR__ . '/Apple.php';

(new Orchard\Apple())->peel();
