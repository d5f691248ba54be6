// The keys that delete the runs which this browser shared. A browser may refuse to store them.

const PREFIX = "uwgpu.secret.";

export function secrets() {
  try {
    const ours = Object.entries(localStorage).filter(([key]) => key.startsWith(PREFIX));
    return Object.fromEntries(ours.map(([key, secret]) => [key.slice(PREFIX.length), secret]));
  } catch {
    return {};
  }
}

/** Stores a run's key, or forgets it if there is none. Says whether that worked. */
export function keepSecret(id, secret) {
  try {
    if (secret) localStorage.setItem(PREFIX + id, secret);
    else localStorage.removeItem(PREFIX + id);
    return true;
  } catch {
    return false;
  }
}
