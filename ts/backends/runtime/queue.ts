/** A FIFO queue with amortized constant-time operations. `Array.shift` is linear in the length of a long array. */
export class Queue<T> {
  #front: T[] = [];
  #back: T[] = [];

  get size(): number {
    return this.#front.length + this.#back.length;
  }

  enqueue(item: T): void {
    this.#back.push(item);
  }

  dequeue(): T | undefined {
    if (this.#front.length === 0) {
      if (this.#back.length <= 1) return this.#back.pop();
      this.#front = this.#back.reverse();
      this.#back = [];
    }
    return this.#front.pop();
  }
}
