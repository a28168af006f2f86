declare function signal(flag: string): void;
