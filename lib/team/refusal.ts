/** A request that the team's rules turn down. Its message is shown as it is. */
export class Refusal extends Error {
  override name = 'Refusal';

  constructor(
    readonly status: 400 | 401 | 403 | 404 | 409 | 410 | 413 | 429,
    message: string,
  ) {
    super(message);
  }
}
