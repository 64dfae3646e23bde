// Placing the persons of one view: joined ones attract each other, and all others repel.
// Nothing is random, so a view always looks the same.
function placePersons(nodes, links, width, height) {
  const STEPS = 250;
  const LABEL = 14;
  const heaviest = Math.max(1, ...links.map((link) => link.weight));
  nodes.forEach((node, n) => {
    const turn = n * 2.39996; // the golden angle
    Object.assign(node, { x: Math.sqrt(n) * Math.cos(turn), y: Math.sqrt(n) * Math.sin(turn) });
  });

  function eachPair(visit) {
    for (let i = 0; i < nodes.length; i++) for (let j = 0; j < i; j++) visit(nodes[i], nodes[j]);
  }

  function push(a, b, force) {
    const [x, y] = [force * (a.x - b.x), force * (a.y - b.y)];
    a.dx += x; a.dy += y; b.dx -= x; b.dy -= y;
  }

  for (let step = 0; step < STEPS; step++) {
    for (const node of nodes) Object.assign(node, { dx: -0.4 * node.x, dy: -0.4 * node.y });
    eachPair((a, b) => push(a, b, 1 / ((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + 0.01)));
    for (const { a, b, weight } of links) push(a, b, -0.2 - 0.5 * Math.sqrt(weight / heaviest));
    const longest = 0.01 + (1 - step / STEPS);
    for (const node of nodes) {
      const share = Math.min(0.3, longest / (Math.hypot(node.dx, node.dy) || 1));
      node.x += share * node.dx;
      node.y += share * node.dy;
    }
  }

  // Half by position and half by rank, so that a few far persons do not squeeze the rest.
  for (const [axis, size] of [["x", width], ["y", height]]) {
    const sorted = [...nodes].sort((a, b) => a[axis] - b[axis]);
    const [low, high] = [sorted[0][axis], sorted.at(-1)[axis]];
    sorted.forEach((node, rank) => {
      const share = ((node[axis] - low) / (high - low || 1) + rank / (nodes.length - 1 || 1)) / 2;
      node[axis] = size * (0.1 + 0.8 * share);
    });
  }

  // A person's box is the circle with the name below it.
  const half = (node) => (node.isNamed ? Math.max(node.labelWidth / 2, node.radius) : node.radius) + 2;
  const below = (node) => node.radius + (node.isNamed ? LABEL : 0) + 1;
  function overlap(a, b) {
    const [upper, lower] = a.y < b.y ? [a, b] : [b, a];
    return [half(a) + half(b) - Math.abs(a.x - b.x), upper.y + below(upper) - lower.y + lower.radius];
  }

  let room = 0.3 * width * height;
  for (const node of nodes) node.isNamed = (room -= node.labelWidth * (LABEL + 2 * node.radius)) > 0;
  for (let step = 0; step < 60; step++) {
    eachPair((a, b) => {
      const [across, down] = overlap(a, b);
      if (across <= 0 || down <= 0) return;
      const [axis, amount] = across < down ? ["x", across] : ["y", down];
      const move = (a[axis] < b[axis] ? -1 : 1) * (amount / 2 + 0.5);
      a[axis] += move;
      b[axis] -= move;
    });
    for (const node of nodes) {
      node.x = Math.min(Math.max(node.x, half(node)), width - half(node));
      node.y = Math.min(Math.max(node.y, node.radius + 2), height - below(node) - 2);
    }
  }
  eachPair((later, earlier) => {
    if (earlier.isNamed && overlap(later, earlier).every((amount) => amount > 3)) later.isNamed = false;
  });
}
